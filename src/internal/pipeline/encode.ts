/** Stage 7: from what a handler gave to JSON text. */
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import type { Issue } from "../contract/failures.ts"
import { type Checked, type Codec, isReady } from "../schemas/check.ts"
import { toJson } from "../base/json.ts"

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
 * A schema such as `Struct({ code, message })` fits many a driver's error by accident. So an `Error` counts only if the
 * schema needs its class or its `_tag`: if a plain copy without them would not do.
 */
export const isDeclared = (failure: Codec | undefined, error: unknown): boolean => {
  try {
    if (failure === undefined || !failure.is(error)) return false
    if (!(error instanceof Error)) return true
    const fields = Object.fromEntries(Object.entries(error).filter(([key]) => key !== "_tag"))
    return (
      !failure.is({ ...fields, name: error.name, message: error.message, stack: error.stack }) && !failure.is(fields)
    )
  } catch {
    return false
  }
}
