/** A batch's options, checked and with their defaults filled in. */
import * as Duration from "effect/Duration"
import * as Option from "effect/Option"
import type { Options } from "../../Batch.ts"
import { defaultLimits, type Limits, widestLimits } from "../arguments/parse.ts"

export interface Settings extends Limits {
  readonly concurrency: number
  readonly failFast: boolean
  readonly maxResultChars: number
  readonly offload: Options["offload"]
  readonly cleanupMillis: number
  readonly traceContent: boolean
}

export const count = (name: string, value: number, max: number = Infinity): number => {
  if ((Number.isInteger(value) || value === Infinity) && value >= 1 && value <= max) return value
  const range = max === Infinity ? "of 1 or more" : `from 1 to ${max}`
  throw new RangeError(`The option \`${name}\` must be a whole number ${range}, but it is ${String(value)}.`)
}

export const millis = (name: string, value: Duration.DurationInput): number =>
  Duration.toMillis(
    Option.getOrThrowWith(
      Duration.decodeUnknown(value),
      () => new RangeError(`The option \`${name}\` must be a duration, such as "30 seconds".`)
    )
  )

export const settingsOf = (options: Options = {}): Settings => ({
  concurrency: options.concurrency === "unbounded" ? Infinity : count("concurrency", options.concurrency ?? 64),
  failFast: options.failFast ?? false,
  repair: options.repair ?? defaultLimits.repair,
  maxArgumentBytes: count("maxArgumentBytes", options.maxArgumentBytes ?? defaultLimits.maxArgumentBytes),
  maxArgumentDepth: count(
    "maxArgumentDepth",
    options.maxArgumentDepth ?? defaultLimits.maxArgumentDepth,
    widestLimits.maxArgumentDepth
  ),
  maxResultChars: count("maxResultChars", options.maxResultChars ?? 100_000),
  offload: options.offload,
  cleanupMillis: options.cleanupTimeout === undefined ? 30_000 : millis("cleanupTimeout", options.cleanupTimeout),
  traceContent: options.traceContent ?? false
})
