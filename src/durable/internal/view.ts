/** Reads a run from its row and its journal. Nothing here runs a tool or needs one. */
import type { Transcript } from "../../agent/index.ts"
import { messagesOf, withoutOutcome } from "../../agent/loop/index.ts"
import { said, turns } from "../../agent/pausing/index.ts"
import type { ToolCall } from "../../internal/contract/index.ts"
import {
  answerKey,
  type Entries,
  hasEnded,
  outcomes,
  requests,
  type StoredOutcome,
  wasBegun
} from "../../internal/journal/index.ts"
import { addUsage, noUsage } from "../../wire/internal/index.ts"
import type { Reply } from "../../wire/Reply.ts"
import type { Pending, Run, Summary } from "../types.ts"
import { reasonOf } from "./ending.ts"
import { inputKey } from "./kinds.ts"
import { openStatuses, type Row } from "./rows.ts"

export interface StoredCall {
  readonly position: string
  readonly request: ToolCall
  readonly stored: StoredOutcome
  /** If it has not, `stored` reads as interrupted. */
  readonly ended: boolean
}

interface Step {
  readonly reply: Reply
  readonly calls: ReadonlyArray<StoredCall>
}

const callAt = (journal: Entries, position: string, request: ToolCall): StoredCall => {
  const stored = journal.get(outcomes.key(position))
  if (stored !== undefined) return { position, request, stored, ended: true }
  const started = wasBegun(journal, position)
  return { position, request, stored: { ...withoutOutcome(request, started), repairs: [], started }, ended: false }
}

/** A batch reads as one reply. */
const repliesOf = (journal: Entries): Array<Reply> => {
  const input = journal.get(inputKey)
  if (input !== undefined && "calls" in input) {
    return [{ calls: input.calls, text: "", finishReason: "tool_calls", usage: noUsage }]
  }
  const replies: Array<Reply> = []
  for (;;) {
    const turn = journal.get(turns.key(replies.length + 1))
    if (turn === undefined) return replies
    replies.push(turn.reply)
  }
}

export const stepsOf = (journal: Entries): Array<Step> =>
  repliesOf(journal).map((reply, at) => ({
    reply,
    calls: reply.calls.map((request, index) => callAt(journal, `${at + 1}.${index}`, request))
  }))

export const transcriptOf = (journal: Entries): Omit<Transcript, "outcomes"> => {
  const input = journal.get(inputKey)
  const steps = stepsOf(journal)
  const added = steps.flatMap(({ calls, reply }, at) => {
    const results = calls.map(({ request, stored }) => ({ ...stored, callId: request.id }))
    return messagesOf({ reply, results, said: journal.get(said.key(at + 1)) })
  })
  return {
    messages: [...(input !== undefined && "messages" in input ? input.messages : []), ...added],
    usage: steps.reduce((sum, { reply }) => addUsage(sum, reply.usage), noUsage)
  }
}

export const requestsOf = (row: Row, journal: Entries): Array<Pending> =>
  journal
    .valuesOf(requests)
    .map(({ expiresAt, ...request }) => ({
      ...request,
      runId: row.id,
      expiresAt: expiresAt === undefined ? undefined : new Date(expiresAt)
    }))
    .toSorted((a, b) => a.id.localeCompare(b.id, "en", { numeric: true }))

/** Also those whose time is up, until that is recorded. */
export const unansweredOf = (row: Row, journal: Entries): Array<Pending> =>
  openStatuses.includes(row.status) && row.cancelled === 0
    ? requestsOf(row, journal).filter((request) => !journal.has(answerKey(request)) && !hasEnded(journal, request.id))
    : []

export const deadlineOf = ({ expiresAt }: Pending): number => expiresAt?.getTime() ?? Infinity

export const pendingOf = (row: Row, journal: Entries, now: number): Array<Pending> =>
  unansweredOf(row, journal).filter((request) => deadlineOf(request) > now)

export const summaryOf = (row: Row): Summary => ({
  runId: row.id,
  job: row.job,
  status: row.status,
  reason: reasonOf(row),
  createdAt: new Date(row.created_at),
  updatedAt: new Date(row.updated_at)
})

export const runOf = (row: Row, journal: Entries, now: number): Run => ({
  ...summaryOf(row),
  ...transcriptOf(journal),
  pending: pendingOf(row, journal, now)
})
