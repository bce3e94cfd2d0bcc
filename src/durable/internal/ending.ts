/** How a run ended, as it is stored, and the typed failure that is made from it again. */
import * as Either from "effect/Either"
import * as Schema from "effect/Schema"
import type { Done, Paused } from "../../agent/Agent.ts"
import {
  type HookFailed,
  type JournalError,
  ModelFailed,
  RepeatedFailure,
  RunStopped,
  StepLimitExceeded,
  TokenLimitExceeded,
  ToolCallMissing,
  type Transcript
} from "../../agent/index.ts"
import type { Loop } from "../../agent/loop/index.ts"
import type { Outcome } from "../../internal/contract/index.ts"
import { kind } from "../../internal/journal/index.ts"
import * as modelErrors from "../../model/ModelError.ts"
import { InvalidReply } from "../../wire/Reply.ts"
import { Damaged } from "./kinds.ts"
import type { Row } from "./rows.ts"

const modelErrorClasses = { ...modelErrors, InvalidReply }

const isModelErrorTag = (tag: unknown): tag is keyof typeof modelErrorClasses =>
  typeof tag === "string" && Object.hasOwn(modelErrorClasses, tag)

const failed = <Tag extends string, Fields extends Schema.Struct.Fields, Rest extends Schema.Struct.Fields>(
  tag: Tag,
  fields: Fields,
  rest: Rest
): Schema.TaggedStruct<"Failed", { tag: Schema.Literal<[Tag]>; fields: Schema.Struct<Fields> } & Rest> =>
  Schema.TaggedStruct("Failed", { tag: Schema.Literal(tag), fields: Schema.Struct(fields), ...rest })

/** Which calls of the last step were the cause. */
const calls = Schema.Array(Schema.Number)

/** Its `fields` hold the failure's `usage` too, which can count a reply that was never stored. */
const Failed = Schema.Union(
  failed("StepLimitExceeded", { maxSteps: Schema.Number }, {}),
  failed("TokenLimitExceeded", { maxTotalTokens: Schema.Number }, {}),
  failed("ToolCallMissing", { toolName: Schema.optional(Schema.String) }, {}),
  failed("RepeatedFailure", {}, { calls }),
  failed("RunStopped", {}, { calls }),
  failed("ModelFailed", {}, { model: Schema.Struct({ _tag: Schema.declare(isModelErrorTag), message: Schema.String }) })
)

/** The messages are not in it, since the journal has them. */
const Ending = Schema.Union(
  Schema.TaggedStruct("Settled", {}),
  Schema.TaggedStruct("Done", {
    text: Schema.String,
    finishReason: Schema.optional(Schema.String),
    output: Schema.optional(Schema.Unknown)
  }),
  Schema.TaggedStruct("Died", { ref: Schema.String }),
  Failed
)
export type Ending = typeof Ending.Type

const ending = kind("ending", Ending)
const blockage = kind("ending", Schema.Struct({ message: Schema.String }))

type StoredFailure =
  | StepLimitExceeded
  | TokenLimitExceeded
  | ToolCallMissing
  | RepeatedFailure<unknown>
  | RunStopped<unknown>
  | ModelFailed

const storeFailure = (failure: StoredFailure, lastOutcomes: ReadonlyArray<Outcome>): Ending => {
  const fields = { usage: failure.usage }
  const callsWith = (errors: ReadonlyArray<unknown>): Array<number> =>
    lastOutcomes.flatMap((outcome, index) =>
      outcome._tag === "Failure" && errors.includes(outcome.error) ? [index] : []
    )
  switch (failure._tag) {
    case "StepLimitExceeded":
      return { _tag: "Failed", tag: failure._tag, fields: { ...fields, maxSteps: failure.maxSteps } }
    case "TokenLimitExceeded":
      return { _tag: "Failed", tag: failure._tag, fields: { ...fields, maxTotalTokens: failure.maxTotalTokens } }
    case "ToolCallMissing":
      return { _tag: "Failed", tag: failure._tag, fields: { ...fields, toolName: failure.toolName } }
    case "RepeatedFailure":
      return { _tag: "Failed", tag: failure._tag, fields, calls: callsWith([failure.error]) }
    case "RunStopped":
      return { _tag: "Failed", tag: failure._tag, fields, calls: callsWith(failure.errors) }
    case "ModelFailed":
      return {
        _tag: "Failed",
        tag: failure._tag,
        fields,
        model: Object.assign({}, failure.error, { message: failure.error.message })
      }
  }
}

/** `undefined` if the run has not ended: it paused, or its record has a fault. */
export const endingOf = (
  ended: Either.Either<Done<unknown, unknown> | Paused, StoredFailure | HookFailed | JournalError>,
  loop: Pick<Loop, "latest" | "offer">
): Ending | undefined => {
  if (Either.isRight(ended)) {
    const result = ended.right
    if (result._tag === "Paused") return undefined
    return { _tag: "Done", text: result.text, finishReason: result.finishReason, output: loop.offer.answer?.json }
  }
  const failure = ended.left
  // The types allow no failing hook, so this one is a bug.
  if (failure._tag === "HookFailed") throw failure.error
  return failure._tag === "JournalError" ? undefined : storeFailure(failure, loop.latest)
}

/** For a run that is done or has failed. */
export const storedEnding = (row: Row): Either.Either<Ending, Damaged> =>
  Either.mapLeft(ending.decode(row.ending ?? ""), (problem) => new Damaged({ runId: row.id, key: "ending", problem }))

/** Why a run is blocked or has failed, for those who read it without its job. */
export const reasonOf = (row: Row): string | undefined => {
  if (row.status === "Blocked") return Either.getOrUndefined(blockage.decode(row.ending ?? ""))?.message
  if (row.status !== "Failed") return undefined
  const stored = Either.merge(storedEnding(row))
  if (stored._tag === "Damaged") return stored.message
  if (stored._tag === "Died") return `A defect ended it. The runner's log has it under ref ${stored.ref}.`
  if (stored._tag !== "Failed") return undefined
  return stored.tag === "ModelFailed" ? `${stored.model._tag}: ${stored.model.message}` : stored.tag
}

export const failureOf = (
  stored: typeof Failed.Type,
  transcript: Transcript,
  lastOutcomes: ReadonlyArray<Outcome>
): StoredFailure => {
  const errorsAt = (indexes: ReadonlyArray<number>): Array<unknown> =>
    indexes
      .map((index) => lastOutcomes[index])
      .map((outcome) => (outcome?._tag === "Failure" ? outcome.error : undefined))
  switch (stored.tag) {
    case "StepLimitExceeded":
      return new StepLimitExceeded({ ...transcript, ...stored.fields })
    case "TokenLimitExceeded":
      return new TokenLimitExceeded({ ...transcript, ...stored.fields })
    case "ToolCallMissing":
      return new ToolCallMissing({ ...transcript, ...stored.fields, toolName: stored.fields.toolName })
    case "RepeatedFailure":
      return new RepeatedFailure({ ...transcript, ...stored.fields, error: errorsAt(stored.calls)[0] })
    case "RunStopped": {
      const errors = errorsAt(stored.calls)
      return new RunStopped({ ...transcript, ...stored.fields, error: errors[0], errors })
    }
    case "ModelFailed": {
      const error = new modelErrorClasses[stored.model._tag](stored.model)
      return new ModelFailed({ ...transcript, ...stored.fields, error })
    }
  }
}
