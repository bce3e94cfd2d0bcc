/** Reads a run from its row and its journal. Nothing here runs a tool or needs one. */
import type { Transcript } from "../../agent/failures.ts"
import { saidKey, stepKey, type Turn } from "../../agent/internal/index.ts"
import type { Pending as Request, ToolCall } from "../../internal/contract/index.ts"
import type { Stored } from "../../internal/journal/index.ts"
import { answerKey, hasEnded, interruptedText, outcomeKey, wasBegun } from "../../internal/pipeline/index.ts"
import { addUsage, fromOutcome, fromReply, noUsage } from "../../wire/internal/index.ts"
import type { Message } from "../../wire/Message.ts"
import type { Reply } from "../../wire/Reply.ts"
import type { Pending, Run, Summary } from "../Durable.ts"
import { reasonOf } from "./ending.ts"
import type { Input } from "./job.ts"
import { inputKey, type Journal, openStatuses, type Row } from "./rows.ts"

// Each cast in this file is of a value that this library wrote, under the run's format.

export interface Step {
  readonly reply: Reply
  readonly calls: ReadonlyArray<{ readonly request: ToolCall; readonly stored: Stored; readonly ended: boolean }>
}

export const inputOf = (journal: Journal): Input => journal.get(inputKey) as Input

export const stepsOf = (journal: Journal): Array<Step> => {
  const input = inputOf(journal)
  const replies: Array<Reply> =
    "calls" in input ? [{ calls: input.calls, text: "", finishReason: "tool_calls", usage: noUsage }] : []
  for (let turn; (turn = journal.get(stepKey(replies.length + 1))) !== undefined;) replies.push((turn as Turn).reply)
  return replies.map((reply, at) => ({
    reply,
    calls: reply.calls.map((request, i) => {
      const id = `${at + 1}.${i}`
      const stored = journal.get(outcomeKey(id)) as Stored | undefined
      if (stored !== undefined) return { request, stored, ended: true }
      const started = wasBegun(journal, id)
      return {
        request,
        ended: false,
        stored: {
          _tag: "Interrupted",
          toolName: request.name,
          text: interruptedText(started),
          media: [],
          repairs: [],
          started
        }
      }
    })
  }))
}

export const transcriptOf = (journal: Journal): Omit<Transcript, "outcomes"> => {
  const [input, steps] = [inputOf(journal), stepsOf(journal)]
  const added = steps.flatMap(({ calls, reply }, at): Array<Message> => {
    const said = journal.get(saidKey(at + 1))
    return [
      fromReply(reply),
      ...calls.map(({ request, stored }) => fromOutcome({ ...stored, callId: request.id })),
      ...(typeof said === "string" ? [{ role: "user", content: said } as const] : [])
    ]
  })
  return {
    messages: [...("messages" in input ? input.messages : []), ...added],
    usage: steps.reduce((sum, { reply }) => addUsage(sum, reply.usage), noUsage)
  }
}

export const requestsOf = (row: Row, journal: Journal): Array<Pending> =>
  Array.from(journal)
    .flatMap(([key, value]) => (key.startsWith("request/") ? (value as Request & { expiresAt?: number }) : []))
    .map(({ expiresAt, ...request }) => ({
      ...request,
      runId: row.id,
      expiresAt: expiresAt === undefined ? undefined : new Date(expiresAt)
    }))
    .toSorted((a, b) => a.id.localeCompare(b.id, "en", { numeric: true }))

/** Also those whose time is up, until that is recorded. */
export const unansweredOf = (row: Row, journal: Journal): Array<Pending> =>
  openStatuses.includes(row.status) && row.cancelled === 0
    ? requestsOf(row, journal).filter((request) => !journal.has(answerKey(request)) && !hasEnded(journal, request.id))
    : []

export const deadlineOf = ({ expiresAt }: Pending): number => expiresAt?.getTime() ?? Infinity

export const pendingOf = (row: Row, journal: Journal, now: number): Array<Pending> =>
  unansweredOf(row, journal).filter((request) => deadlineOf(request) > now)

export const summaryOf = ({ created_at, ending, id, job, status, updated_at }: Row): Summary => ({
  runId: id,
  job,
  status,
  reason:
    status === "Blocked"
      ? JSON.parse(ending!).message
      : status === "Failed"
        ? reasonOf(JSON.parse(ending!))
        : undefined,
  createdAt: new Date(created_at),
  updatedAt: new Date(updated_at)
})

export const runOf = (row: Row, journal: Journal, now: number): Run => ({
  ...summaryOf(row),
  ...transcriptOf(journal),
  pending: pendingOf(row, journal, now)
})
