/** A script's options, checked and with their defaults filled in. */
import { count, millis } from "../../internal/base/index.ts"
import { type Settings, settingsOf } from "../../internal/pipeline/index.ts"
import type { Options } from "../types.ts"
import { defaultLimits, type Limits } from "../protocol.ts"

export interface ScriptSettings {
  readonly timeout: number
  readonly maxSourceBytes: number
  readonly limits: Limits
  readonly calls: Settings
}

export const scriptSettingsOf = (options: Options = {}): ScriptSettings => {
  const limit = (name: keyof Limits, max = 2 ** 31 - 1): number =>
    count(name, options[name] ?? defaultLimits[name], max)
  return {
    timeout: options.timeout === undefined ? 30_000 : count("timeout", Math.ceil(millis("timeout", options.timeout))),
    maxSourceBytes: count("maxSourceBytes", options.maxSourceBytes ?? 256 * 1024),
    limits: {
      maxMemoryBytes: limit("maxMemoryBytes"),
      maxStackBytes: limit("maxStackBytes", defaultLimits.maxStackBytes),
      maxResultBytes: limit("maxResultBytes"),
      maxLogBytes: limit("maxLogBytes"),
      maxCalls: limit("maxCalls")
    },
    calls: settingsOf({ ...options, concurrency: options.concurrency ?? 32 })
  }
}
