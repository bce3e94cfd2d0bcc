/** What every kind of schema is compiled to. */
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import type * as Schema from "effect/Schema"
import type { Issue } from "../contract/index.ts"
import type { JsonSchema } from "../contract/Tool.ts"

/** The checked value, or what is wrong with it. */
export type Checked = Either.Either<unknown, ReadonlyArray<Issue>>

/** The answer itself when the schema is synchronous, as nearly all are, so that it needs no fiber and no timer. */
export type Check = (value: unknown) => Checked | Effect.Effect<Checked>

/** A schema of any kind, as the pipeline uses it. */
export interface Codec {
  /** The user's own schema, if it is an `effect/Schema`. */
  readonly source?: Schema.Schema<unknown>
  /** From JSON to the handler's type. */
  readonly decode: Check
  /** Checks a value that already has the handler's type. */
  readonly validate: Check
  /** From the handler's type to JSON, leaving out undeclared fields. */
  readonly encode: Check
  /** True if `decode` is known always to give its answer at once. */
  readonly neverWaits?: boolean
  readonly is: (value: unknown) => boolean
  /** Throws if the schema has no JSON Schema. */
  readonly jsonSchema: () => JsonSchema
}

/** Whether a check gave its answer at once. */
export const isReady = (result: Checked | Effect.Effect<Checked>): result is Checked => Either.isEither(result)

/** An `Either` is an Effect too, but as one it would fail with its left. */
export const whenReady = <A, E>(
  result: Either.Either<A, E> | Effect.Effect<Either.Either<A, E>>
): Effect.Effect<Either.Either<A, E>> =>
  // `isEither` cannot narrow this union, for the same reason.
  Either.isEither(result) ? Effect.succeed(result as Either.Either<A, E>) : result
