/** Stage 7: from what a handler gave to JSON text. */
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { toJson } from "../base/index.ts"
import type { Issue } from "../contract/index.ts"
import { type Checked, type Codec, isReady } from "../schemas/index.ts"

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
