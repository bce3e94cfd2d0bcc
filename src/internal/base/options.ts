/** Checks the numbers and durations in a user's options. */
import * as Duration from "effect/Duration"
import * as Option from "effect/Option"

/** Gives `value` if it is a whole number from 1 to `max`. Otherwise it throws a `RangeError` that names the option. */
export const count = (name: string, value: number, max: number = Infinity): number => {
  if ((Number.isInteger(value) || value === Infinity) && value >= 1 && value <= max) return value
  const range = max === Infinity ? "of 1 or more" : `from 1 to ${max}`
  throw new RangeError(`The option \`${name}\` must be a whole number ${range}, but it is ${String(value)}.`)
}

/** A duration in milliseconds. Throws a `RangeError` that names the option if `value` is none. */
export const millis = (name: string, value: Duration.DurationInput): number =>
  Duration.toMillis(
    Option.getOrThrowWith(
      Duration.decodeUnknown(value),
      () => new RangeError(`The option \`${name}\` must be a duration, such as "30 seconds".`)
    )
  )
