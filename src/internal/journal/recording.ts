/** Stores the outcomes of a run that can pause, and gives them back in place of running a call again. */
import * as Effect from "effect/Effect"
import { quote, sameJson } from "../base/index.ts"
import type { Answer, Outcome, Pending } from "../contract/index.ts"
import type * as Tool from "../contract/Tool.ts"
import {
  answerKey,
  type CallState,
  claimKey,
  outcomeKey,
  type Replay,
  requestKey,
  unknownText
} from "../pipeline/index.ts"
import { definitionOf } from "../tools/index.ts"
import { restore, type Stored, toStored } from "./stored-outcome.ts"

const remember = (call: CallState, tool: Tool.Any | undefined, outcome: Outcome): Effect.Effect<void> => {
  const { goesOnLater, record } = call.session
  if (record === undefined || (goesOnLater && outcome._tag === "Interrupted")) return Effect.void
  // What a divergence stopped goes on later too, if nothing is lost by that: a script only replays.
  if (record.diverged && (!call.started || (tool && definitionOf(tool).nested) !== undefined)) return Effect.void
  // A request that is out with somebody stays open, since its answer can still come.
  const isOut = record.get(requestKey({ _tag: "Approval", id: call.key })) !== undefined || call.begunEarlier
  if (outcome._tag === "Interrupted" && !call.started && isOut) return Effect.void
  return record.put(outcomeKey(call.key), toStored(outcome, call.json, call.started))
}

/** The outcome of a call that began, and whose result never came. */
const lost = ({ idempotencyKey, toolName }: CallState): Stored => ({
  _tag: "Failure",
  toolName,
  text: unknownText,
  media: [],
  repairs: [],
  started: true,
  error: { _tag: "ToolOutcomeUnknown", idempotencyKey }
})

const recall = (call: CallState, tool: Tool.Any | undefined, given: unknown): Effect.Effect<Outcome> | undefined => {
  const { record } = call.session
  if (record === undefined) return undefined
  const request = { id: call.callId, arguments: given }
  const stored = record.get(outcomeKey(call.key)) as Stored | undefined // Written by `remember`, under the run's format version.
  if (stored === undefined) {
    if (tool !== undefined) record.recovery?.pin(tool)
    if (record.get(claimKey(call.key)) === undefined || tool?.idempotent === true) return undefined
    return Effect.zipRight(record.put(outcomeKey(call.key), lost(call)), restore(lost(call), tool, request))
  }
  call.replayed = true
  // A deployment may add any tool while a durable run is open.
  if (record.recovery !== undefined && stored.error?._tag === "ToolNotFound") return restore(stored, tool, request)
  if (stored.toolName !== call.toolName || (tool === undefined) !== (stored.error?._tag === "ToolNotFound")) {
    record.diverge(`The tool ${quote(stored.toolName)} was added, removed or renamed since the run paused.`)
    call.stop()
    return undefined
  }
  if (tool === undefined || definitionOf(tool).transient) return undefined
  call.json = stored.json
  return restore(stored, tool, request)
}

const storedAnswer = (call: CallState, pending: Pending): Answer | undefined => {
  const { record } = call.session
  const asked = record?.get(requestKey(pending))
  if (record === undefined || asked === undefined) return undefined
  const { arguments: args, toolName } = Object(asked)
  if (toolName === pending.toolName && sameJson(args, JSON.parse(JSON.stringify(pending.arguments)))) {
    return record.get(answerKey(pending)) as Answer | undefined // Checked when it was handed in.
  }
  record.diverge(`The call to ${quote(pending.toolName)} is not the one that was asked about.`)
  call.stop()
  return undefined
}

export const replay: Replay = {
  recall,
  remember,
  answer: storedAnswer,
  unknown: (call) => restore(lost(call), undefined, { id: call.callId })
}
