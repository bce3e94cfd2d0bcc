/** Questions about a `Cause`. */
import * as Cause from "effect/Cause"

/** Whether a cause holds more than interrupts. */
export const isFault = (cause: Cause.Cause<unknown>): boolean => Cause.isFailure(cause) || Cause.isDie(cause)
