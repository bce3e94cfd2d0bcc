/** `@effect/ai`'s errors as ours. Theirs hold the request with its headers, so only scrubbed text is carried over. */
import type { AiError, HttpResponseError } from "@effect/ai/AiError"
import * as Either from "effect/Either"
import * as ParseResult from "effect/ParseResult"
import * as Redacted from "effect/Redacted"
import { messageOf, oneLine, snapshot } from "../../../../internal/base/index.ts"
import { classify } from "../../../../model/index.ts"
import {
  ModelBadRequest,
  ModelConfigError,
  type ModelError,
  ModelNetworkError,
  ModelServerError
} from "../../../../model/ModelError.ts"
import { fields, string } from "../../../../wire/internal/index.ts"
import { InvalidReply } from "../../../../wire/Reply.ts"

/** Only an HTTP error shows which key was sent. Anywhere else, a key is known by its looks. */
const keyLike = /\b(?:sk-|gsk_|xai-|AIza)[\w-]{8,}|(?<=\bBearer )[\w.~+/=-]{8,}|(?<=:\/\/)[^\s/@"]+(?=@)/g

const secretsOf = (error: AiError): Array<string> =>
  ("request" in error ? [...Object.entries<unknown>(error.request.headers), ...error.request.urlParams] : [])
    .flatMap(([name, value]) => {
      if (Redacted.isRedacted(value)) return string(Redacted.value(value))
      return /auth|key|token|secret|cookie/i.test(name) ? string(value) : []
    })
    .flatMap((value) => value.replace(/^(?:Bearer|Basic) /i, "").split(/\s+/))
    // Taking out a placeholder key such as "x" would leave no message.
    .filter((secret) => secret.length >= 6)

const scrub = (text: string, secrets: ReadonlyArray<string>): string =>
  secrets.reduce((clean, secret) => clean.replaceAll(secret, "<redacted>"), text).replace(keyLike, "<redacted>")

const parsed = (text: string): unknown =>
  Either.getOrElse(
    Either.try((): unknown => JSON.parse(text)),
    () => text
  )

const fromBody = (status: number, headers: Headers, body: unknown, now: number): ModelError => {
  // Gemini wraps its error in an array.
  const holder: unknown = Array.isArray(body) ? body[0] : body
  const error = fields(holder)["error"] ?? holder
  const detail = oneLine(string(fields(error)["message"]) || messageOf(error), 2000)
  const label = status === 200 ? "The provider sent an error:" : `HTTP ${status}.`
  return classify(status, headers, error, `${label} ${detail}`, now)
}

/** An `error` part of a stream. */
export const fromErrorPart = (error: unknown, now: number): ModelError =>
  fromBody(200, new Headers(), parsed(scrub(JSON.stringify(snapshot(error)) ?? "", [])), now)

const fromResponse = (error: HttpResponseError, now: number): ModelError => {
  const { body, description = "", response } = error
  if (response.status < 300) return new ModelNetworkError({ message: "The reply broke off, or could not be read." })
  const headers = new Headers(Object.entries(response.headers).filter(([name]) => name.startsWith("retry-after")))
  const [first, second] = [body ?? "", description].map((text) => parsed(scrub(text, secretsOf(error))))
  // A body that could not be read is replaced with the error that says so.
  const unread = first === "" || first === "undefined" || fields(first)["_tag"] === "ResponseError"
  return fromBody(response.status, headers, unread ? second : first, now)
}

const describe = (error: AiError): string => {
  const reasons = [error.description]
  let cause: unknown = "cause" in error ? error.cause : undefined
  for (; cause !== undefined && reasons.length < 5; cause = Object(cause).cause) {
    // Such a message prints the whole value, and that can be a body with anything in it.
    if (ParseResult.isParseError(cause)) {
      reasons.push(
        `it does not match the schema at /${ParseResult.ArrayFormatter.formatErrorSync(cause)[0]?.path.join("/")}`
      )
      break
    }
    // The message of `@effect/platform`'s own error adds only the URL.
    if (Object(cause)._tag !== "RequestError") reasons.push(messageOf(cause))
  }
  const text = [`${error.module}.${error.method}`, ...reasons].filter(Boolean).join(": ")
  return oneLine(scrub(text, secretsOf(error)), 500)
}

export const fromAiError = (error: AiError, now: number): ModelError => {
  switch (error._tag) {
    case "HttpResponseError":
      return fromResponse(error, now)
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
