/** Reads bodies and events. Servers bend every format, so a field of the wrong type counts as absent. */
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Stream from "effect/Stream"
import { digest, messageOf, oneLine, quote, snapshot } from "../../internal/base/index.ts"
import type { ToolCall } from "../../internal/contract/index.ts"
import { InvalidReply, ProviderError, type Reply } from "../Reply.ts"
import { parseExact } from "./exact-json.ts"
import { reportTextCalls } from "./text-calls.ts"

export type Fields = Record<string, unknown>
export type ReplyError = InvalidReply | ProviderError

export const fields = (value: unknown): Fields => (Predicate.isRecord(value) ? value : {})
export const records = (value: unknown): Array<Fields> => (Array.isArray(value) ? value.filter(Predicate.isRecord) : [])
export const string = (value: unknown): string => (typeof value === "string" ? value : "")
export const tokens = (value: unknown): number => (typeof value === "number" && value > 0 ? value : 0)
export const idOf = (value: unknown): string => (typeof value === "number" ? String(value) : string(value))

export const keep = (source: Fields, test: (key: string, value: unknown) => boolean): Fields =>
  Object.fromEntries(Object.entries(source).filter(([key, value]) => test(key, value)))

export type Format = "openai-chat" | "openai-responses" | "anthropic"

const modules: Record<Format, string> = {
  "openai-chat": "OpenAiChat",
  "openai-responses": "OpenAiResponses",
  anthropic: "Anthropic"
}

const anthropicEvent = /^(?:message_(?:start|delta|stop)|content_block_(?:start|delta|stop))$/

/** The format that a body or an event belongs to, by its looks. */
export const recognise = (value: unknown): { readonly format: Format; readonly event: boolean } | undefined => {
  const { choices, content, output, role, type } = fields(value)
  if (Array.isArray(choices)) {
    const event =
      fields(value)["object"] === "chat.completion.chunk" || !records(choices).some((choice) => choice["message"])
    return { format: "openai-chat", event }
  }
  if (Array.isArray(output)) return { format: "openai-responses", event: false }
  if (string(type).startsWith("response.")) return { format: "openai-responses", event: true }
  if (anthropicEvent.test(string(type))) return { format: "anthropic", event: true }
  return role === "assistant" && Array.isArray(content) ? { format: "anthropic", event: false } : undefined
}

export const notAReply = (expected: string, value: unknown): InvalidReply => {
  const known = recognise(value)
  const keys = Object.keys(fields(value)).slice(0, 12).map(quote).join(", ")
  const got = keys === "" ? oneLine(JSON.stringify(snapshot(value)) ?? "undefined", 120) : `an object with ${keys}`
  const hint =
    known === undefined
      ? ""
      : ` It looks like input for ${modules[known.format]}.${known.event ? "parseStream" : "parse"}.`
  return new InvalidReply({ message: `Expected ${expected}, but got ${got}.${hint}` })
}

export const severalReplies = (): InvalidReply =>
  new InvalidReply({ message: "The stream holds more than one reply. Parse each response's events on their own." })

export const throwIfError = (value: unknown): void => {
  // Gemini wraps its error in an array, and a Responses stream may put the error's fields on the event itself.
  const holder = fields(Array.isArray(value) ? value[0] : value)
  const error = holder["error"] || (holder["type"] === "error" || holder["object"] === "error" ? holder : undefined)
  if (error === undefined) return
  const { code, message, status, type } = fields(error)
  const providerCode = idOf(code) || string(type) || string(status) || undefined
  const detail = oneLine(string(message) || messageOf(error), 2000)
  const label = providerCode === undefined ? "" : ` (${oneLine(providerCode, 80)})`
  throw new ProviderError({ message: `The provider sent an error${label}: ${detail}`, providerCode, error })
}

const decode = (value: unknown): unknown => {
  if (typeof value !== "string") return value
  try {
    return parseExact(value)
  } catch (error) {
    const what = /^\s*</.test(value)
      ? "HTML"
      : value.trim() === ""
        ? "empty"
        : `not JSON (${oneLine(messageOf(error), 120)})`
    throw new InvalidReply({ message: `Expected a reply, but the text is ${what}: ${quote(value.slice(0, 120))}` })
  }
}

const attempt = <A>(read: () => A): Effect.Effect<A, ReplyError> =>
  Effect.try({
    try: read,
    catch: (error) =>
      error instanceof InvalidReply || error instanceof ProviderError
        ? error
        : new InvalidReply({ message: `The reply could not be read: ${oneLine(messageOf(error), 200)}` })
  })

export const parseWith = (
  given: unknown,
  read: (body: Fields) => Reply | undefined,
  expected: string
): Effect.Effect<Reply, ReplyError> =>
  attempt(() => {
    const body = decode(given)
    throwIfError(body)
    const reply = read(fields(body))
    if (reply === undefined) throw notAReply(expected, body)
    return reportTextCalls(reply)
  })

export interface Assembler {
  /** Gives false for an event that is not of this format. */
  push(event: Fields): boolean
  finish(): Reply
}

export const assembleWith = <E, R>(
  events: Stream.Stream<unknown, E, R>,
  make: () => Assembler,
  expected: string
): Effect.Effect<Reply, ReplyError | E, R> =>
  Effect.suspend(() => {
    const assembler = make()
    let known = false
    let stranger: unknown
    const push = (given: unknown): void => {
      if (given === "[DONE]") return
      const event = decode(given)
      throwIfError(event)
      if (assembler.push(fields(event))) known = true
      else stranger ??= event
    }
    const finish = (): Reply => {
      if (known) return reportTextCalls(assembler.finish())
      throw stranger === undefined
        ? new InvalidReply({ message: "The stream ended before its first event." })
        : notAReply(expected, stranger)
    }
    const read = Stream.runForEachChunk(events, (chunk) =>
      attempt(() => {
        for (const event of chunk) push(event)
      })
    )
    return Effect.zipRight(read, attempt(finish))
  })

/**
 * `seed` is the reply's own id, so a generated id is the same each time that one reply is parsed, and differs between
 * replies. `ended` says that the provider got to the end of the call; only then do blank arguments mean `{}`.
 */
export const toCall = (
  call: { id: string; name: string; arguments: unknown },
  seed: string,
  ended: boolean
): ToolCall => {
  const given = call.arguments ?? ""
  const text = typeof given === "string" ? given.trim() : undefined
  const id = call.id || digest(`${seed} ${call.name} ${text?.slice(0, 256) ?? ""}`.slice(0, 1024), 9)
  if (ended) return { id, name: call.name, arguments: text === "" ? "{}" : given }
  // Text that closes an object with something in it can have no more to come. `{}` can be a placeholder.
  const closed = text !== undefined && text.endsWith("}") && !/^\{\s*\}$/.test(text)
  return { id, name: call.name, arguments: given, ...(closed ? {} : { cutOff: true }) }
}
