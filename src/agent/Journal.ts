import * as Context from "effect/Context"
import * as Data from "effect/Data"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { runErrorToJson } from "../internal/base/index.ts"
import type { Transcript } from "./failures.ts"

/** Where runs that can pause keep their finished steps. It holds conversations and results, so guard it like them. */
export class Journal extends Context.Tag("effect-toolcall/Journal")<
  Journal,
  {
    /** Every entry of a run, in any order. An unknown run has none. */
    readonly read: (runId: string) => Effect.Effect<Iterable<readonly [key: string, value: string]>, unknown>
    /** Adds an entry unless the run has that key, atomically, and says whether it did. */
    readonly add: (runId: string, key: string, value: string) => Effect.Effect<boolean, unknown>
  }
>() {
  /** Keeps every run for as long as the layer lives. */
  static readonly layerMemory: Layer.Layer<Journal> = Layer.sync(Journal, () => {
    const runs = new Map<string, Map<string, string>>()
    return {
      read: (runId) => Effect.sync(() => [...(runs.get(runId) ?? [])]),
      add: (runId, key, value) =>
        Effect.sync(() => {
          const entries = runs.get(runId) ?? new Map<string, string>()
          if (entries.has(key)) return false
          runs.set(runId, entries.set(key, value))
          return true
        })
    }
  })
}

/** A run could not be started or resumed, or its journal failed. `messages` is empty if no step was reached. */
export class JournalError extends Data.TaggedError("JournalError")<
  Transcript & {
    readonly reason:
      | "RunConflict"
      | "RunNotFound"
      | "Busy"
      | "NewerFormat"
      | "UnknownRequest"
      | "InvalidAnswer"
      | "AlreadyAnswered"
      | "ToolsChanged"
      | "Store"
    readonly message: string
    readonly cause?: unknown
  }
> {
  readonly code = "JOURNAL_ERROR"
  override toJSON(): object {
    return runErrorToJson(this)
  }
}
