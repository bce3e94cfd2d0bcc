/** A script's result or failure as a journal keeps it, so that a replay gives the same shape as the first run. */
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import { HostToolError, type Outcome, type ScriptTrace } from "../../internal/contract/index.ts"
import type { Replay } from "../../internal/tools/index.ts"
import { SandboxError, ScriptError, ScriptLimitExceeded } from "../failures.ts"
import type { Result } from "../types.ts"
import type { ScriptFailure } from "./conclude.ts"

const { Literal, Number, optional, String, Struct, TaggedStruct, Unknown } = Schema

const Ending = Schema.Union(
  TaggedStruct("Returned", { isUndefined: Schema.Boolean }),
  TaggedStruct("HostToolError", { call: Number, line: optional(Number) }),
  TaggedStruct("ScriptError", {
    reason: Literal("Syntax", "Threw", "Stalled", "ResultNotJson"),
    message: String,
    line: optional(Number)
  }),
  TaggedStruct("ScriptLimitExceeded", {
    limit: Literal(
      "timeout",
      "maxMemoryBytes",
      "maxStackBytes",
      "maxSourceBytes",
      "maxResultBytes",
      "maxCalls",
      "nesting"
    ),
    max: Number
  }),
  TaggedStruct("SandboxError", {})
)
type Ending = typeof Ending.Type

/** A stored format. The value and the logs are in the model's view, and the outcomes are entries of their own. */
const Kept = Struct({
  ending: Ending,
  calls: Schema.Array(Struct({ id: String, name: String, arguments: optional(Unknown) }))
})

const View = Struct({ result: optional(Unknown), error: optional(String), logs: optional(Schema.Array(String)) })

export const isResult = (value: unknown): value is Result => Predicate.hasProperty(value, "outcomes")

export const isFailure = (value: unknown): value is ScriptFailure =>
  [HostToolError, ScriptError, ScriptLimitExceeded, SandboxError].some((kind) => value instanceof kind)

const endingOf = (failure: ScriptFailure): Ending => {
  switch (failure._tag) {
    case "HostToolError": {
      const call = failure.outcomes.findIndex(({ callId }) => callId === failure.callId)
      return { _tag: failure._tag, call, line: failure.line }
    }
    case "ScriptError":
      return { _tag: failure._tag, reason: failure.reason, message: failure.message, line: failure.line }
    case "ScriptLimitExceeded":
      return { _tag: failure._tag, limit: failure.limit, max: failure.max }
    case "SandboxError":
      return { _tag: failure._tag }
  }
}

/** Only an `InvalidToolArgs` holds its call's arguments. */
const callOf = (outcome: Outcome): (typeof Kept.Type)["calls"][number] => ({
  id: outcome.callId,
  name: outcome.toolName,
  arguments:
    outcome._tag === "Failure" && outcome.error._tag === "InvalidToolArgs" ? outcome.error.arguments : undefined
})

const keep = (given: unknown): typeof Kept.Type | undefined => {
  if (isFailure(given)) return { ending: endingOf(given), calls: given.outcomes.map(callOf) }
  if (!isResult(given)) return undefined
  return { ending: { _tag: "Returned", isUndefined: given.value === undefined }, calls: given.outcomes.map(callOf) }
}

const rebuild = (ending: Ending, result: unknown, trace: ScriptTrace): Result | ScriptFailure => {
  switch (ending._tag) {
    case "Returned":
      return { value: ending.isUndefined ? undefined : result, ...trace }
    case "HostToolError": {
      const outcome = trace.outcomes[ending.call]
      if (outcome?._tag !== "Failure") return new SandboxError({ ...trace, cause: undefined })
      const { callId, error, toolName } = outcome
      return new HostToolError({ ...trace, toolName, callId, error, line: ending.line })
    }
    case "ScriptError":
      return new ScriptError({ ...trace, reason: ending.reason, message: ending.message, line: ending.line })
    case "ScriptLimitExceeded":
      return new ScriptLimitExceeded({ ...trace, limit: ending.limit, max: ending.max })
    case "SandboxError":
      return new SandboxError({ ...trace, cause: undefined })
  }
}

const restore: Replay["restore"] = ({ json, kept, outcomesOf }) => {
  const view = Option.getOrElse(Schema.decodeUnknownOption(View)(json), (): typeof View.Type => ({}))
  const known = Option.getOrUndefined(Schema.decodeUnknownOption(Kept)(kept))
  // Where only the model's view was stored, that has to do.
  const guessed: Ending =
    view.error === undefined
      ? { _tag: "Returned", isUndefined: false }
      : { _tag: "ScriptError", reason: "Threw", message: view.error }
  return Effect.map(outcomesOf(known?.calls), (outcomes) =>
    rebuild(known?.ending ?? guessed, view.result, { logs: view.logs ?? [], outcomes })
  )
}

export const scriptReplay: Replay = { keep, restore }
