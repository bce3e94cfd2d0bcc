/** `@effect/ai`'s errors as ours. Theirs hold the request with its headers, so only scrubbed text is carried over. */
import type { AiError, HttpResponseError } from "@effect/ai/AiError"
import * as Option from "effect/Option"
import * as ParseResult from "effect/ParseResult"
import * as Predicate from "effect/Predicate"
import * as Redacted from "effect/Redacted"
import * as Schema from "effect/Schema"
import { messageOf, snapshot } from "../../../../internal/base/index.ts"
import { ErrorResponse, type ProviderFailure, safeLine, type Secret } from "../../../../model/index.ts"
import { ModelBadRequest, ModelConfigError, ModelNetworkError, ModelServerError } from "../../../../model/ModelError.ts"
import { decodeError, errorIn, string } from "../../../../wire/internal/index.ts"
import { InvalidReply } from "../../../../wire/Reply.ts"

/** The keys in the request that an error holds. */
const secretsOf = (error: AiError): Array<Secret> =>
  ("request" in error ? [...Object.entries<unknown>(error.request.headers), ...error.request.urlParams] : [])
    .flatMap(([name, value]) => {
      if (Redacted.isRedacted(value)) return string(Redacted.value(value))
      return /auth|key|token|secret|cookie/i.test(name) ? string(value) : []
    })
    .flatMap((value) => value.replace(/^(?:Bearer|Basic) /i, "").split(/\s+/))

const parseJson = Schema.decodeOption(Schema.parseJson())

const jsonOrText = (text: string): unknown => Option.getOrElse(parseJson(text), () => text)

const fromBody = (status: number, headers: Headers, body: unknown, secrets: ReadonlyArray<Secret>): ErrorResponse => {
  const error = errorIn(body) ?? (Array.isArray(body) ? body[0] : body)
  const words = decodeError(error).message || messageOf(error)
  const detail = status === 200 ? `The provider sent an error: ${words}` : words
  return new ErrorResponse({ status, headers, error, detail, secrets })
}

/** The failure for an `error` part of a stream. */
export const fromErrorPart = (error: unknown): ProviderFailure => fromBody(200, new Headers(), snapshot(error), [])

const fromResponse = (error: HttpResponseError): ProviderFailure => {
  const { description = "", response } = error
  if (response.status < 300) return new ModelNetworkError({ message: "The reply broke off, or could not be read." })
  const advice = Object.entries(response.headers).filter(([name]) => /^(?:retry-after|x-should-retry)/.test(name))
  const body = jsonOrText(error.body ?? "")
  // A body that could not be read is replaced with the error that says so.
  const unread = body === "" || body === "undefined" || Predicate.isTagged(body, "ResponseError")
  return fromBody(response.status, new Headers(advice), unread ? jsonOrText(description) : body, secretsOf(error))
}

const maxCauses = 4

/** The messages down the chain of a failure's causes. */
const reasonsOf = (failure: unknown, depth = 0): Array<string> => {
  const cause = Predicate.hasProperty(failure, "cause") ? failure.cause : undefined
  if (cause === undefined || depth === maxCauses) return []
  // Such a message prints the whole value, and that can be a body with anything in it.
  if (ParseResult.isParseError(cause)) {
    return [`it does not match the schema at /${ParseResult.ArrayFormatter.formatErrorSync(cause)[0]?.path.join("/")}`]
  }
  const deeper = reasonsOf(cause, depth + 1)
  // The message of `@effect/platform`'s own error adds only the URL.
  return Predicate.isTagged(cause, "RequestError") ? deeper : [messageOf(cause), ...deeper]
}

const describe = (error: AiError): string => {
  const parts = [`${error.module}.${error.method}`, error.description, ...reasonsOf(error)]
  return safeLine(parts.filter(Boolean).join(": "), secretsOf(error))
}

/** The failure that an error of `@effect/ai` stands for. */
export const fromAiError = (error: AiError): ProviderFailure => {
  switch (error._tag) {
    case "HttpResponseError":
      return fromResponse(error)
    case "HttpRequestError":
      return error.reason === "Transport"
        ? new ModelNetworkError({ message: `The connection to the model failed. ${describe(error)}` })
        : new ModelConfigError({ message: `The request could not be made (${error.reason}). ${describe(error)}` })
    case "MalformedInput":
      return new ModelBadRequest({ message: `The request could not be made. ${describe(error)}` })
    case "MalformedOutput":
      return new InvalidReply({ message: `The reply could not be read. ${describe(error)}` })
    case "UnknownError":
      return new ModelServerError({ message: `The request failed. ${describe(error)}` })
  }
}
