/** Stage 3: from a JSON value to the handler's input. */
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Predicate from "effect/Predicate"
import type { Checked, Codec } from "./codec.ts"
import type { Reading } from "./json-reader.ts"
import { shorten } from "./text.ts"

export const decode = (input: Codec, reading: Reading): Checked | Effect.Effect<Checked> => {
  const [long] = reading.longIntegers
  if (long !== undefined) return Either.left([{ path: long, message: "an integer beyond 2^53 cannot be held exactly" }])
  if (reading.repairs.length > 0 && reading.doubtfulPath !== undefined) return Either.left([reading.doubtfulPath])
  if (Predicate.isRecord(reading.value)) return input.decode(reading.value)
  return Either.left([
    { path: [], message: `expected a JSON object, got ${shorten(JSON.stringify(reading.value), 120)}` }
  ])
}
