/** Tells which format a saved reply is in, and completes the parts of one that people save alone. */
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import { messageOf } from "../../internal/base/index.ts"
import { Anthropic, OpenAiChat, OpenAiResponses, type Reply, type Result } from "../../wire/index.ts"
import {
  fields,
  type Fields,
  type Format,
  isCallItem,
  notAReply,
  recognise,
  records,
  type ReplyError,
  throwIfError
} from "../../wire/internal/index.ts"
import { CommandError } from "../shell/index.ts"
import { valuesIn } from "./saved-text.ts"

interface Wire {
  readonly parse: (body: unknown) => Effect.Effect<Reply, ReplyError>
  readonly parseStream: (events: Stream.Stream<unknown>) => Effect.Effect<Reply, ReplyError>
  readonly messages: (reply: Reply, outcomes: ReadonlyArray<Result>) => ReadonlyArray<unknown>
}

/** The module that reads and answers each format. */
export const wires: Record<Format, Wire> = {
  "openai-chat": OpenAiChat,
  "openai-responses": OpenAiResponses,
  anthropic: Anthropic
}

/** The values of `--to`. */
export const formats: ReadonlyArray<Format> = ["openai-chat", "openai-responses", "anthropic"]

/** A whole response body. */
interface Body {
  readonly format: Format
  readonly value: unknown
}

/** A reply, with the format that it was saved in. */
export interface SavedReply {
  readonly format: Format
  readonly reply: Reply
}

const asChat = (message: Fields): Body => ({ format: "openai-chat", value: { choices: [{ message }] } })

const asChatCall = (call: Fields): Fields | undefined => {
  if (call["function"] || call["custom"]) return call
  if (typeof call["name"] !== "string") return undefined
  const { args, arguments: given, id, input, name, parameters } = call
  return { id, function: { name, arguments: given ?? input ?? args ?? parameters } }
}

const fromList = (list: ReadonlyArray<unknown>): Body | undefined => {
  const items = records(list)
  if (items.length < list.length) return undefined
  if (items.some(isCallItem)) return { format: "openai-responses", value: { output: items } }
  if (items.some((item) => item["type"] === "tool_use")) return { format: "anthropic", value: { content: items } }
  // A tool's definition has a name too, and running it with its schema for arguments would help nobody.
  if (items.some((item) => "description" in item || "description" in fields(item["function"]))) return undefined
  const calls = items.map(asChatCall)
  if (calls.every((call) => call !== undefined)) return asChat({ tool_calls: calls })
  return items.length === 1 ? toBody(items[0]) : undefined
}

const toBody = (value: unknown): Body | undefined => {
  if (Array.isArray(value)) return fromList(value)
  const object = fields(value)
  if (Array.isArray(object["tool_calls"]) || object["function_call"]) return asChat(object)
  const known = recognise(object)
  if (known !== undefined) return { format: known.format, value: object }
  if (object["role"] === "assistant") return asChat(object)
  if (fields(object["message"])["role"] === "assistant") return { format: "openai-chat", value: { choices: [object] } }
  const isCall = object["function"] || (object["name"] && ("arguments" in object || "input" in object))
  return isCall ? fromList([object]) : undefined
}

/** Throws if the text is in no format. Otherwise the parser of its format has the last word. */
const interpret = (text: string): Effect.Effect<SavedReply, ReplyError> => {
  const values = valuesIn(text)
  const whole = values.length === 1 ? values[0] : values
  // A body that was saved as a JSON string.
  if (typeof whole === "string") return interpret(whole)
  const members: ReadonlyArray<unknown> = Array.isArray(whole) ? whole : values
  const format = members.map(recognise).find((known) => known?.event === true)?.format
  if (format !== undefined)
    return Effect.map(wires[format].parseStream(Stream.fromIterable(members)), (reply) => ({ format, reply }))
  members.forEach(throwIfError)
  const body = toBody(whole)
  if (body !== undefined)
    return Effect.map(wires[body.format].parse(body.value), (reply) => ({ format: body.format, reply }))
  if (members.length > 1 && members.every((member) => toBody(member) !== undefined)) {
    throw new CommandError("input", `The input holds ${members.length} replies. Run them one at a time.`)
  }
  throw notAReply("a response body, a stream of events, an assistant message or a list of calls", values[0])
}

const unreadable = (error: unknown): CommandError => new CommandError("input", messageOf(error))

/** Reads a body, a stream's log, a message or a list of calls, in any of the formats. */
export const readReply = (text: string): Effect.Effect<SavedReply, CommandError> =>
  Effect.flatMap(Effect.try({ try: () => interpret(text), catch: unreadable }), Effect.mapError(unreadable))
