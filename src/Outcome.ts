/** How a call ended. Every call has exactly one outcome. */
import { dual } from "effect/Function"
import type { Interrupted, Outcome, Success } from "./internal/contract/index.ts"

export type { Media, Repair, Success, Failure, Interrupted, Outcome } from "./internal/contract/index.ts"

type Any = Outcome<Success, unknown>

/** Narrows to the successes, as in `outcomes.filter(Outcome.isSuccess)`. */
export const isSuccess = <O extends Any>(outcome: O): outcome is Extract<O, { _tag: "Success" }> =>
  outcome._tag === "Success"

/** Narrows to the failures. */
export const isFailure = <O extends Any>(outcome: O): outcome is Extract<O, { _tag: "Failure" }> =>
  outcome._tag === "Failure"

/** Narrows to the interrupted calls. */
export const isInterrupted = <O extends Any>(outcome: O): outcome is Extract<O, { _tag: "Interrupted" }> =>
  outcome._tag === "Interrupted"

interface Cases<O, A, B, C> {
  readonly onSuccess: (outcome: Extract<O, { _tag: "Success" }>) => A
  readonly onFailure: (outcome: Extract<O, { _tag: "Failure" }>) => B
  readonly onInterrupted: (outcome: Interrupted) => C
}

/** Handles all three kinds of outcome. */
export const match: {
  <O extends Any, A, B, C>(cases: Cases<O, A, B, C>): (outcome: O) => A | B | C
  <O extends Any, A, B, C>(outcome: O, cases: Cases<O, A, B, C>): A | B | C
} = dual(2, <A, B, C>(outcome: Any, cases: Cases<Any, A, B, C>): A | B | C => {
  if (outcome._tag === "Success") return cases.onSuccess(outcome)
  return outcome._tag === "Failure" ? cases.onFailure(outcome) : cases.onInterrupted(outcome)
})
