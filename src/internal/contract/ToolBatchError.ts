import * as Cause from "effect/Cause"
import * as Data from "effect/Data"
import * as Predicate from "effect/Predicate"
import type { ToolFailure } from "./failures.ts"
import { messageOf, snapshot } from "../base/describe.ts"
import { oneLine } from "../base/text.ts"
import type { Outcome } from "../../Outcome.ts"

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
