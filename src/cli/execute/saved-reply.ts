/** Tells which format a saved reply is in, and completes the parts of one that people save alone. */
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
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
import { CommandError } from "../shell/command.ts"
import { valuesIn } from "./saved-text.ts"

interface Wire {
  readonly parse: (body: unknown) => Effect.Effect<Reply, ReplyError>
  readonly parseStream: (events: Stream.Stream<unknown>) => Effect.Effect<Reply, ReplyError>
  readonly messages: (reply: Reply, outcomes: ReadonlyArray<Result>) => ReadonlyArray<unknown>
}

export const wires: Record<Format, Wire> = {
  "openai-chat": OpenAiChat,
  "openai-responses": OpenAiResponses,
  anthropic: Anthropic
}

export const formats: ReadonlyArray<Format> = ["openai-chat", "openai-responses", "anthropic"]

const asChat = (message: Fields): readonly [Format, unknown] => ["openai-chat", { choices: [{ message }] }]

const asChatCall = (call: Fields): Fields | undefined => {
  if (call["function"] || call["custom"]) return call
  if (typeof call["name"] !== "string") return undefined
  const { args, arguments: given, id, input, name, parameters } = call
  return { id, function: { name, arguments: given ?? input ?? args ?? parameters } }
}

const fromList = (list: ReadonlyArray<unknown>): readonly [Format, unknown] | undefined => {
  const items = records(list)
  if (items.length < list.length) return undefined
  if (items.some(isCallItem)) return ["openai-responses", { output: items }]
  if (items.some((item) => item["type"] === "tool_use")) return ["anthropic", { content: items }]
  // A tool's definition has a name too, and running it with its schema for arguments would help nobody.
  if (items.some((item) => "description" in item || "description" in fields(item["function"]))) return undefined
  const calls = items.map(asChatCall)
  if (calls.every((call) => call !== undefined)) return asChat({ tool_calls: calls })
  return items.length === 1 ? toBody(items[0]) : undefined
}

const toBody = (value: unknown): readonly [Format, unknown] | undefined => {
  if (Array.isArray(value)) return fromList(value)
  const object = fields(value)
  if (Array.isArray(object["tool_calls"]) || object["function_call"]) return asChat(object)
  const known = recognise(object)
  if (known !== undefined) return [known.format, object]
  if (object["role"] === "assistant") return asChat(object)
  if (fields(object["message"])["role"] === "assistant") return ["openai-chat", { choices: [object] }]
  return object["function"] || (object["name"] && ("arguments" in object || "input" in object))
    ? fromList([object])
    : undefined
}

const interpret = (text: string): readonly [Format, Effect.Effect<Reply, ReplyError>] => {
  const values = valuesIn(text)
  // A body that was saved as a JSON string.
  if (values.length === 1 && typeof values[0] === "string") return interpret(values[0])
  const members: ReadonlyArray<unknown> = values.length === 1 && Array.isArray(values[0]) ? values[0] : values
  const streamed = members.map(recognise).find((known) => known?.event === true)
  if (streamed !== undefined) return [streamed.format, wires[streamed.format].parseStream(Stream.fromIterable(members))]
  members.forEach(throwIfError)
  const body = toBody(values.length === 1 ? values[0] : values)
  if (body !== undefined) return [body[0], wires[body[0]].parse(body[1])]
  if (members.length > 1 && members.every((member) => toBody(member) !== undefined)) {
    throw new CommandError("input", `The input holds ${members.length} replies. Run them one at a time.`)
  }
  throw notAReply("a response body, a stream of events, an assistant message or a list of calls", values[0])
}

export const readReply = (
  text: string
): Effect.Effect<{ readonly format: Format; readonly reply: Reply }, CommandError> =>
  Effect.try({ try: () => interpret(text), catch: (error) => new CommandError("input", Object(error).message) }).pipe(
    Effect.flatMap(([format, parsed]) =>
      Effect.mapBoth(parsed, {
        onFailure: (error) => new CommandError("input", error.message),
        onSuccess: (reply) => ({ format, reply })
      })
    )
  )
