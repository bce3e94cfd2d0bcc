/** Stores the outcomes of a run that can pause, and gives them back in place of running a call again. */
import * as Cause from "effect/Cause"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Exit from "effect/Exit"
import {
  InvalidToolArgs,
  InvalidToolOutput,
  ToolDefect,
  ToolDenied,
  ToolExecutionError,
  type ToolFailure,
  ToolTimeout
} from "../failures.ts"
import type { Outcome } from "../Outcome.ts"
import type * as Tool from "../Tool.ts"
import type { Codec } from "./check.ts"
import { definitionOf } from "./definition.ts"
import { sameJson } from "./json.ts"
import { check } from "./outcomes.ts"
import { type Answer, answerKey, begunKey, outcomeKey, type Pending, requestKey } from "./record.ts"
import type { CallState } from "./call.ts"
import { quote } from "./text.ts"

/** Only what the model was told is stored. A hidden cause stays in the log, under its `ref`. */
type StoredError =
  | Pick<InvalidToolArgs, "_tag" | "reason" | "issues">
  | Pick<ToolExecutionError, "_tag" | "ref" | "declared">
  | Pick<InvalidToolOutput, "_tag" | "ref">
  | Pick<ToolDenied, "_tag" | "by" | "reason">
  | { readonly _tag: "ToolTimeout" | "ToolNotFound" }

interface Stored extends Pick<Outcome, "_tag" | "toolName" | "text" | "media" | "repairs"> {
  readonly json?: string | undefined
  readonly started: boolean
  readonly error?: StoredError | undefined
}

const storedError = (error: ToolFailure): StoredError => {
  if (error._tag === "InvalidToolArgs") return { _tag: error._tag, reason: error.reason, issues: error.issues }
  if (error._tag === "ToolExecutionError") return { _tag: error._tag, ref: error.ref, declared: error.declared }
  if (error._tag === "ToolDenied") return { _tag: error._tag, by: error.by, reason: error.reason }
  return error._tag === "InvalidToolOutput" ? { _tag: error._tag, ref: error.ref } : { _tag: error._tag }
}

/** The calls that a pause stopped have not ended: they run when the run resumes. */
export const remember = (call: CallState, tool: Tool.Any | undefined, outcome: Outcome): Effect.Effect<void> => {
  const { paused, record } = call.session
  if (record === undefined || (paused !== undefined && outcome._tag === "Interrupted")) return Effect.void
  // So are those that a divergence stopped, if nothing is lost by running them later: a script only replays.
  if (record.diverged && (!call.started || definitionOf(tool!).nested !== undefined)) return Effect.void
  // A request that is out with somebody stays open, since its answer can still come.
  const isOut = record.get(requestKey({ _tag: "Approval", id: call.key })) ?? record.get(begunKey(call.key))
  if (outcome._tag === "Interrupted" && !call.started && isOut !== undefined) return Effect.void
  const { _tag, media, repairs, text, toolName } = outcome
  const error = outcome._tag === "Failure" ? storedError(outcome.error) : undefined
  return record.put(outcomeKey(call.key), {
    _tag,
    toolName,
    text,
    media,
    repairs,
    error,
    json: call.json,
    started: call.started
  } satisfies Stored)
}

const decoded = (call: CallState, tool: Tool.Any, codec: Codec | undefined): Effect.Effect<unknown> => {
  const value: unknown = call.json === undefined ? undefined : JSON.parse(call.json)
  return Effect.map(
    check(call, tool, () => codec?.decode(value) ?? Either.right(value)),
    ({ exit }) => (Exit.isSuccess(exit) ? Either.getOrElse(exit.value, () => value) : value)
  )
}

const revive = (call: CallState, tool: Tool.Any, stored: StoredError, given: unknown): Effect.Effect<ToolFailure> => {
  const of = { toolName: call.toolName, callId: call.callId }
  if (stored._tag === "InvalidToolArgs")
    return Effect.succeed(new InvalidToolArgs({ ...of, ...stored, arguments: given }))
  if (stored._tag === "ToolDenied") return Effect.succeed(new ToolDenied({ ...of, ...stored }))
  if (stored._tag === "InvalidToolOutput")
    return Effect.succeed(new InvalidToolOutput({ ...of, ...stored, issues: [], value: undefined }))
  if (stored._tag !== "ToolExecutionError") {
    return Effect.succeed(
      new ToolTimeout({ ...of, timeout: Duration.decode(tool.timeout), cleanup: Cause.empty, retried: [] })
    )
  }
  return Effect.map(decoded(call, tool, definitionOf(tool).failure), (declared) => {
    const defect = new Error(`It failed before the run paused. The cause is in the log under ref ${stored.ref}.`)
    const [reason, cause] = stored.declared
      ? [declared, Cause.fail(declared)]
      : [new ToolDefect({ defect }), Cause.die(defect)]
    return new ToolExecutionError({ ...of, ...stored, reason, cause, retried: [] })
  })
}

/** The outcome that this call had before the run paused, if it had one. */
export const recall = (
  call: CallState,
  tool: Tool.Any | undefined,
  given: unknown
): Effect.Effect<Outcome> | undefined => {
  const { record } = call.session
  const stored = record?.get(outcomeKey(call.key)) as Stored | undefined // Written by `remember`, under the run's format version.
  if (record === undefined || stored === undefined) return undefined
  call.replayed = true
  if (stored.toolName !== call.toolName || (tool === undefined) !== (stored.error?._tag === "ToolNotFound")) {
    record.diverge(`The tool ${quote(stored.toolName)} was added, removed or renamed since the run paused.`)
    call.stop()
    return undefined
  }
  if (tool === undefined || definitionOf(tool).transient) return undefined
  const { _tag, error, json, started, ...rest } = stored
  const common = { ...rest, callId: call.callId }
  call.json = json
  if (error !== undefined)
    return Effect.map(revive(call, tool, error, given), (revived) => ({ _tag: "Failure", ...common, error: revived }))
  if (_tag === "Interrupted") return Effect.succeed({ _tag, ...common, started })
  return Effect.map(decoded(call, tool, definitionOf(tool).output), (value) => ({ _tag: "Success", ...common, value }))
}

/** The answer that was handed in for this request. It binds to the very tool and arguments that were shown. */
export const storedAnswer = (call: CallState, pending: Pending): Answer | undefined => {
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
