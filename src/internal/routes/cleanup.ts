/** What goes wrong while calls are being stopped. It belongs in the cause of the caller whose interrupt stopped them. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import { defectsOf } from "../base/index.ts"
import type { Outcome } from "../contract/index.ts"
import { balanced } from "./members.ts"

/** All that failed in a call's last attempt, its finalizers included. */
export const causeOf = (outcome: Outcome): Cause.Cause<unknown> => {
  if (outcome._tag !== "Failure") return Cause.empty
  const { error } = outcome
  if (error._tag === "ToolTimeout") return error.cleanup
  return error._tag === "ToolExecutionError" ? error.cause : Cause.empty
}

/** For a finalizer: fails with the defects in `causes`, if there are any. Their failures would not fit the caller's type. */
export const raiseDefects = (causes: ReadonlyArray<Cause.Cause<unknown>>): Effect.Effect<void> => {
  const defects = causes.map(defectsOf).filter((cause) => !Cause.isEmpty(cause))
  return defects.length === 0 ? Effect.void : Effect.failCause(balanced(defects))
}
