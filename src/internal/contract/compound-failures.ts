/** The failures that hold the outcomes of other calls: that of a batch, and that of a call under a script. */
import * as Cause from "effect/Cause"
import * as Data from "effect/Data"
import * as Predicate from "effect/Predicate"
import { errorToJson, messageOf, oneLine, quote, snapshot } from "../base/index.ts"
import type { OfCall, ToolFailure } from "./failures.ts"
import type { Outcome } from "./Outcome.ts"

const line = (failure: unknown): string => {
  const call =
    Predicate.hasProperty(failure, "toolName") && Predicate.hasProperty(failure, "callId")
      ? `${String(failure.toolName)} (${String(failure.callId)}) `
      : ""
  const tag = Predicate.hasProperty(failure, "_tag") ? `${String(failure._tag)}: ` : ""
  return `\n  ${oneLine(call, 200)}${oneLine(tag + messageOf(failure), 500)}`
}

/**
 * One or more calls of a batch failed. Handle its members with `Batch.catchTags`.
 *
 * `E` is the union of the failures, and `A` is what the batch would have given without them.
 */
export class ToolBatchError<out E = ToolFailure, A = unknown> extends Data.TaggedError("ToolBatchError")<{
  /** Every failure, in call order. */
  readonly failures: ReadonlyArray<E>
  /** The same failures as one parallel `Cause`. */
  readonly cause: Cause.Cause<E>
  /** One outcome per call, successes included: what a wire format's `messages` needs. */
  readonly outcomes: ReadonlyArray<Outcome>
  /** The batch's result as far as it got, with `undefined` for each member that gave nothing. */
  readonly partial: { readonly [K in keyof A]: A[K] | undefined }
}> {
  readonly code = "TOOL_BATCH_ERROR"
  override get message(): string {
    const lines = [...this.failures, ...Cause.defects(this.cause)].map(line)
    const total = Math.max(Object.keys(this.partial).length, lines.length)
    return `${lines.length} of ${total} tool ${total === 1 ? "call" : "calls"} failed:${lines.join("")}`
  }
  /** Names each failure once, and leaves out the values of successes, which need not be JSON. */
  override toJSON(): object {
    return {
      _tag: this._tag,
      code: this.code,
      message: this.message,
      failures: this.failures.map((failure) => snapshot(failure)),
      outcomes: this.outcomes.map(({ _tag, callId, text, toolName }) => ({ _tag, callId, toolName, text }))
    }
  }
}

/** What a script did before it ended, whether it succeeded or failed. */
export interface ScriptTrace<out O = Outcome> {
  /** What it wrote to `console`, a line for each call, and then any warnings of the runtime. */
  readonly logs: ReadonlyArray<string>
  /** One for each tool call that it made, in call order, also those that it caught or never awaited. */
  readonly outcomes: ReadonlyArray<O>
}

/** A tool failed under a script, which did not catch the failure. */
export class HostToolError<out E = ToolFailure> extends Data.TaggedError("HostToolError")<
  OfCall<string> &
    ScriptTrace & {
      /** The typed failure of the call. */
      readonly error: E
      /** The script's line that made the call. */
      readonly line: number | undefined
    }
> {
  readonly code = "CODE_MODE_HOST_TOOL_ERROR"
  override get message(): string {
    return `The script did not catch a failure of ${quote(this.toolName)}: ${messageOf(this.error)}`
  }
  override toJSON(): object {
    return errorToJson(this)
  }
}
