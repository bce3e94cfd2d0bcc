/** Tests a toolkit with made-up calls. */
import * as Data from "effect/Data"
import * as Effect from "effect/Effect"
import * as fc from "effect/FastCheck"
import * as Logger from "effect/Logger"
import * as LogLevel from "effect/LogLevel"
import * as Runtime from "effect/Runtime"
import { oneLine } from "../internal/base/index.ts"
import { type ToolCall, ToolDefect, type ToolFailure } from "../internal/contract/index.ts"
import type * as Toolkit from "../internal/contract/Toolkit.ts"
import { settingsOf } from "../internal/pipeline/index.ts"
import { runCalls } from "../internal/routes/index.ts"
import { assemble } from "../internal/tools/index.ts"
import { valid } from "./Calls.ts"

/** Valid arguments made one or more tools die, hang or give an invalid result. */
export class ToolkitCheckFailed extends Data.TaggedError("ToolkitCheckFailed")<{
  readonly seed: number
  /** For each such tool, the smallest call that was found. */
  readonly findings: ReadonlyArray<{ readonly call: ToolCall; readonly error: ToolFailure }>
}> {
  readonly code = "TOOLKIT_CHECK_FAILED"
  override get message(): string {
    const lines = this.findings.map(
      ({ call, error }) => `\n  ${oneLine(`${call.name}(${String(call.arguments)}): ${error.message}`, 600)}`
    )
    return `Valid calls went wrong, with seed ${this.seed}:${lines.join("")}`
  }
}

const isBug = (error: ToolFailure): boolean =>
  error._tag === "InvalidToolOutput" ||
  error._tag === "ToolTimeout" ||
  (error._tag === "ToolExecutionError" && error.reason instanceof ToolDefect)

/**
 * Calls each tool with `runs` valid arguments (default 100), and fails if one throws, dies, times out or gives an
 * invalid result. Typed failures pass. The tools really run, so provide test services.
 */
export const checkToolkit = <K extends Toolkit.Toolkit>(
  toolkit: K,
  options?: { readonly runs?: number; readonly seed?: number }
): Effect.Effect<void, ToolkitCheckFailed, Toolkit.Services<K>> =>
  Effect.gen(function* () {
    const { runs: numRuns = 100, seed = 1 } = options ?? {}
    const run = Runtime.runPromise(yield* Effect.runtime<Toolkit.Services<K>>())
    const findings: Array<ToolkitCheckFailed["findings"][number]> = []
    for (const tool of toolkit.tools) {
      let smallest: (typeof findings)[number] | undefined
      const holds = async (call: ToolCall, signal: AbortSignal): Promise<boolean> => {
        if (signal.aborted) return true
        const batch = runCalls<Toolkit.Toolkit>(toolkit, [call], { settings: settingsOf(undefined) })
        const { outcomes } = await run(Logger.withMinimumLogLevel(batch, LogLevel.None), { signal })
        const [outcome] = outcomes
        if (outcome?._tag !== "Failure" || !isBug(outcome.error)) return true
        // Shrinking only ever moves to a smaller call that also fails.
        smallest = { call, error: outcome.error }
        return false
      }
      const calls = valid(assemble([tool]))
      yield* Effect.promise((signal) =>
        fc.check(
          fc.asyncProperty(calls, (call) => holds(call, signal)),
          { numRuns, seed }
        )
      )
      if (smallest !== undefined) findings.push(smallest)
    }
    if (findings.length > 0) return yield* new ToolkitCheckFailed({ seed, findings })
  })
