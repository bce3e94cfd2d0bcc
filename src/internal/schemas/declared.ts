/** Tells a tool's declared failures from its accidents. */
import type { Codec } from "./check.ts"

/**
 * Whether the model may read `error`.
 *
 * A schema such as `Struct({ code, message })` fits many a driver's error by accident. So an `Error` counts only if the
 * schema needs its class or its `_tag`: if a plain copy without them would not do.
 */
export const isDeclared = (failure: Codec | undefined, error: unknown): boolean => {
  try {
    if (failure === undefined || !failure.is(error)) return false
    if (!(error instanceof Error)) return true
    const fields = Object.fromEntries(Object.entries(error).filter(([key]) => key !== "_tag"))
    return (
      !failure.is({ ...fields, name: error.name, message: error.message, stack: error.stack }) && !failure.is(fields)
    )
  } catch {
    return false
  }
}
