/** A batch's options, checked and with their defaults filled in. */
import { defaultLimits, type Limits, widestLimits } from "../arguments/index.ts"
import { count, millis } from "../base/index.ts"
import type { Options } from "../contract/Batch.ts"

export interface Settings extends Limits {
  readonly concurrency: number
  readonly failFast: boolean
  readonly maxResultChars: number
  readonly offload: Options["offload"]
  readonly cleanupMillis: number
  readonly traceContent: boolean
}

export const settingsOf = (options: Options<unknown> = {}): Settings => ({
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
  // Each route asks for its services in its own type, and runs it with them.
  offload: options.offload as Options["offload"],
  cleanupMillis: options.cleanupTimeout === undefined ? 30_000 : millis("cleanupTimeout", options.cleanupTimeout),
  traceContent: options.traceContent ?? false
})
