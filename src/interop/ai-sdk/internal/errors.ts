import type { Outcome } from "../../../internal/contract/index.ts"

/**
 * Gives `error` both views of an outcome. The SDK sends the model `error.toString()`, which would put the error's name
 * before the text.
 */
export const carrying = (error: Error, outcome: Outcome): Error => {
  const hidden = (value: unknown): PropertyDescriptor => ({
    value,
    configurable: true,
    writable: true,
    enumerable: false
  })
  return Object.defineProperties(error, {
    message: hidden(outcome.text),
    cause: hidden(outcome._tag === "Failure" ? outcome.error : undefined),
    toString: hidden(() => outcome.text)
  })
}
