/** Stage 6: from what a handler gave to JSON text. */
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import type { Issue } from "../failures.ts"
import { type Checked, type Codec, isReady } from "./check.ts"
import { toJson } from "./json.ts"

/** The JSON text of a value, which `undefined` lacks, and whether the value is a string. */
export interface Encoded {
  readonly json: string | undefined
  readonly string: string | undefined
}

const write = (checked: Checked): Either.Either<Encoded, ReadonlyArray<Issue>> =>
  Either.flatMap(checked, (value) =>
    Either.mapBoth(toJson(value), {
      onLeft: ({ message, path }) => [{ path, message }],
      onRight: (json) => ({ json, string: typeof value === "string" ? value : undefined })
    })
  )

export const encode = (
  codec: Codec | undefined,
  value: unknown
): Either.Either<Encoded, ReadonlyArray<Issue>> | Effect.Effect<Either.Either<Encoded, ReadonlyArray<Issue>>> => {
  const result = codec === undefined ? Either.right(value) : codec.encode(value)
  return isReady(result) ? write(result) : Effect.map(result, write)
}

/**
 * Whether the model may read `error`.
 *
 * Every `Error` has a `message`, so a schema such as `Struct({ message })` fits any bug by accident. An `Error` whose
 * message the schema needs therefore counts only if the schema also needs its class or its `_tag`.
 */
export const isDeclared = (failure: Codec | undefined, error: unknown): boolean => {
  try {
    if (failure === undefined || !failure.is(error)) return false
    if (!(error instanceof Error)) return true
    const fields = Object.fromEntries(Object.entries(error).filter(([key]) => key !== "_tag" && key !== "message"))
    const byShape = failure.is({ ...fields, name: error.name, message: error.message, stack: error.stack })
    return !byShape || (failure.is(fields) && !failure.is({}))
  } catch {
    return false
  }
}
