/** What a provider of the SDK throws or streams, as one of our model errors. */
import { AISDKError, APICallError, InvalidResponseDataError } from "ai"
import * as Either from "effect/Either"
import { messageOf, oneLine } from "../../../../internal/base/index.ts"
import { type Advice, classify } from "../../../../model/index.ts"
import {
  ModelAuthenticationFailed,
  ModelConfigError,
  type ModelError,
  ModelNetworkError
} from "../../../../model/ModelError.ts"
import { fields, string } from "../../../../wire/internal/index.ts"
import { InvalidReply } from "../../../../wire/Reply.ts"

/** The key is the provider's secret, so it cannot be searched for. `fetch` quotes a bad header whole. */
const describe = (thrown: unknown): string =>
  oneLine(messageOf(thrown).replace(/"[^]*"(?= is an invalid header)|Bearer \S+/g, "<redacted>"), 2000)

const refused = (status: number, headers: Headers, error: unknown, thrown: unknown, now: number): ModelError => {
  const failure = classify(
    status,
    headers,
    error,
    `${status === 200 ? "" : `HTTP ${status}. `}${describe(thrown)}`,
    now
  )
  if (failure._tag !== "ModelAuthenticationFailed") return failure
  // Servers quote a wrong key back.
  const message = "The provider refused the key: it is missing, wrong, or not allowed this."
  return new ModelAuthenticationFailed({ message, status, providerCode: failure.providerCode })
}

const dropped = (thrown: unknown): ModelError =>
  new ModelNetworkError({ message: `The connection to the model failed: ${describe(thrown)}` })

const unreadable = /^AI_(?:JSONParse|TypeValidation|InvalidResponseData|EmptyResponseBody)Error$/

/** `stage` is where it came from: the request, a read of the stream, or an error that the stream held. */
export const modelErrorOf = (
  thrown: unknown,
  stage: "request" | "read" | "part",
  advice: Advice,
  now: number
): ModelError => {
  if (APICallError.isInstance(thrown)) {
    const { cause, isRetryable, responseBody = "", statusCode } = thrown
    if (statusCode === undefined) return dropped(thrown)
    const body = fields(
      Either.getOrElse(
        Either.try((): unknown => JSON.parse(responseBody)),
        () => thrown.data
      )
    )
    if (statusCode < 300 && body["error"] === undefined && body["type"] === undefined) {
      const cut = isRetryable || !AISDKError.isInstance(cause)
      return cut ? dropped(thrown) : new InvalidReply({ message: describe(thrown) })
    }
    const headers = new Headers(thrown.responseHeaders)
    advice.shouldRetry = headers.get("x-should-retry")
    return refused(statusCode, headers, body["error"] ?? body, thrown, now)
  }
  if (InvalidResponseDataError.isInstance(thrown) && /stream ended/i.test(thrown.message)) return dropped(thrown)
  const { name, statusCode } = fields(thrown)
  if (unreadable.test(string(name))) return new InvalidReply({ message: describe(thrown) })
  if (name === "AI_LoadAPIKeyError") return new ModelAuthenticationFailed({ message: describe(thrown) })
  // The gateway's errors are of classes of its own, with a status.
  if (typeof statusCode === "number" || stage === "part")
    return refused(typeof statusCode === "number" ? statusCode : 200, new Headers(), thrown, thrown, now)
  if (stage === "read" || name === "AbortError" || name === "TimeoutError") return dropped(thrown)
  return new ModelConfigError({ message: `The request could not be made: ${describe(thrown)}` })
}
