/** Questions about a `Cause`. */
import * as Cause from "effect/Cause"
import * as Option from "effect/Option"

/** Whether a cause holds more than interrupts. */
export const isFault = (cause: Cause.Cause<unknown>): boolean => Cause.isFailure(cause) || Cause.isDie(cause)

/** The part of a cause that fits any error type. */
export const defectsOf = (cause: Cause.Cause<unknown>): Cause.Cause<never> =>
  Option.getOrElse(Cause.keepDefects(cause), () => Cause.empty)
