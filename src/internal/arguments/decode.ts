/** Stage 3: from a JSON value to the handler's input. Repair is tried only on a value that does not decode. */
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Predicate from "effect/Predicate"
import { maxRepairs, type Reading, toJson } from "../base/index.ts"
import type * as Tool from "../contract/Tool.ts"
import type { CallState } from "../pipeline/index.ts"
import { type Checked, isReady, show, whenReady } from "../schemas/index.ts"
import { definitionOf } from "../tools/index.ts"
import { isUnopenedWrapper, repair } from "./repair.ts"

const tooLong =
  "an integer beyond 2^53 would be rounded. Send it as a string if the field takes one, or else as in 1.5e20"

const decodeValue = (tool: Tool.Any, value: unknown, mayHoldLongInteger: boolean): Checked | Effect.Effect<Checked> => {
  const json = mayHoldLongInteger ? toJson(value) : undefined
  if (json?._tag === "Left") return Either.left([{ path: json.left.path, message: tooLong }])
  if (Predicate.isRecord(value)) return definitionOf(tool).input.decode(value)
  return Either.left([{ path: [], message: `expected a JSON object, got ${show(value)}` }])
}

export const decode = (call: CallState, tool: Tool.Any, reading: Reading): Checked | Effect.Effect<Checked> => {
  const { maxArgumentDepth, repair: mayRepair } = call.session.settings
  // A model that slipped elsewhere in this text cannot be trusted to have meant `\t` as a tab.
  const accept = (
    { doubtfulPath, repairs, value }: Pick<Reading, "value" | "repairs" | "doubtfulPath">,
    long: boolean
  ) => {
    call.arguments = value
    if (repairs.length === 0) return decodeValue(tool, value, long)
    call.repairs = [...call.repairs, ...repairs].slice(0, maxRepairs)
    // Strict mode makes a model send those nulls, so they are no slip.
    return doubtfulPath === undefined || call.repairs.every(({ kind }) => kind === "null-for-optional")
      ? decodeValue(tool, value, long)
      : Either.left([doubtfulPath])
  }
  const orRepair = (checked: Checked): Checked | Effect.Effect<Checked> => {
    if (Either.isRight(checked) && mayRepair && isUnopenedWrapper(tool, reading.value)) {
      return Either.left([
        { path: [], message: 'send the arguments themselves, without "name" and "arguments" around them' }
      ])
    }
    const repaired = Either.isLeft(checked) && mayRepair ? repair(tool, reading, maxArgumentDepth) : undefined
    return repaired === undefined ? checked : accept(repaired, true)
  }
  const first = accept(reading, reading.longInteger !== undefined)
  if (isReady(first)) return orRepair(first)
  return Effect.flatMap(first, (checked) => whenReady(orRepair(checked)))
}
