/** How a run ended, as it is stored, and the typed result that is made from it again. */
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import type { Done, Paused } from "../../agent/Agent.ts"
import * as failures from "../../agent/failures.ts"
import type { Loop } from "../../agent/internal/index.ts"
import type { Outcome } from "../../internal/contract/index.ts"
import * as modelFailures from "../../model/ModelError.ts"
import { InvalidReply } from "../../wire/Reply.ts"
import { RunDied } from "../failures.ts"

type Fields = Readonly<Record<string, unknown>>

/** The messages are not in it, since the journal has them. */
export type Ending =
  | { readonly _tag: "Settled" }
  | (Pick<Done, "_tag" | "text" | "finishReason"> & { readonly output?: unknown })
  | { readonly _tag: "Died"; readonly ref: string }
  | {
      readonly _tag: "Failed"
      readonly tag: string
      readonly fields: Fields
      /** The model's failure, if that was the cause. */
      readonly model?: Fields
      /** Which calls of the last step were the cause. */
      readonly calls?: ReadonlyArray<number>
    }

export const endingOf = (ended: Either.Either<Done<unknown> | Paused, unknown>, loop: Loop): Ending | undefined => {
  if (Either.isRight(ended)) {
    const { right } = ended
    return right._tag === "Paused"
      ? undefined
      : { _tag: "Done", text: right.text, finishReason: right.finishReason, output: loop.offer.answer?.json }
  }
  const {
    _tag: tag,
    code: _code,
    error,
    errors = [error],
    messages: _messages,
    outcomes: _outcomes,
    ...fields
  } = Object(ended.left)
  if (tag === "JournalError") return undefined
  // The types allow no failing hook, so this one is a bug.
  if (tag === "HookFailed") throw error
  if (tag === "ModelFailed") return { _tag: "Failed", tag, fields, model: { ...error, message: error.message } }
  const calls = loop.latest.flatMap((outcome, i) =>
    outcome._tag === "Failure" && errors.includes(outcome.error) ? i : []
  )
  return { _tag: "Failed", tag, fields, calls }
}

const classes: Readonly<Record<string, new (fields: never) => Error>> = { ...failures, ...modelFailures, InvalidReply }

const make = (tag: unknown, fields: object): Error => new classes[String(tag)]!(fields as never) // They are the fields that it had.

/** For those who read a run without its job. */
export const reasonOf = (ending: Ending): string | undefined => {
  if (ending._tag === "Died") return `A defect ended it. The runner's log has it under ref ${ending.ref}.`
  if (ending._tag !== "Failed") return undefined
  return ending.model === undefined ? ending.tag : `${String(ending.model["_tag"])}: ${String(ending.model["message"])}`
}

/** `last` is the outcomes of the last step. */
export const failureOf = (
  ending: Extract<Ending, { _tag: "Died" | "Failed" }>,
  run: failures.Transcript & { readonly runId: string },
  last: Effect.Effect<ReadonlyArray<Outcome>>
): Effect.Effect<never, Error> => {
  if (ending._tag === "Died") return Effect.fail(new RunDied({ ...run, ref: ending.ref }))
  const { calls = [], fields, model, tag } = ending
  return Effect.flatMap(last, (outcomes) => {
    const errors: Array<unknown> =
      model === undefined ? calls.map((i) => Object(outcomes[i]).error) : [make(model["_tag"], model)]
    const cause = { ...(errors.length > 0 && { error: errors[0] }), ...(tag === "RunStopped" && { errors }) }
    return Effect.fail(make(tag, { messages: run.messages, outcomes: run.outcomes, ...fields, ...cause }))
  })
}
