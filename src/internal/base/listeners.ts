/** Keeps a user's callback from breaking the code that calls it. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Runtime from "effect/Runtime"

/** An `onEvent` is called from the middle of the pipeline, so what it throws is logged and goes no further. */
export const guarded =
  <A>(runtime: Runtime.Runtime<never>, onEvent: (event: A) => void) =>
  (event: A): void => {
    try {
      onEvent(event)
    } catch (error) {
      Runtime.runFork(runtime, Effect.logError("An `onEvent` or `onOutcome` threw.", Cause.die(error)))
    }
  }
