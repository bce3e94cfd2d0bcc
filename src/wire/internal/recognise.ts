/** Tells the formats apart by their looks, so that input for the wrong reader gets a useful error. */
import * as Schema from "effect/Schema"
import { oneLine, quote, snapshot } from "../../internal/base/index.ts"
import { InvalidReply } from "../Reply.ts"
import { fields } from "./fields.ts"
import * as Lenient from "./lenient.ts"

/** The name of a wire format, as `Reply.native` stores it. */
export type Format = "openai-chat" | "openai-responses" | "anthropic"

const modules: Record<Format, string> = {
  "openai-chat": "OpenAiChat",
  "openai-responses": "OpenAiResponses",
  anthropic: "Anthropic"
}

const anthropicEvent = /^(?:message_(?:start|delta|stop)|content_block_(?:start|delta|stop))$/

const decodeLooks = Lenient.decoder(
  Lenient.Struct({
    type: Lenient.Text,
    object: Lenient.Text,
    role: Lenient.Text,
    choices: Lenient.OptionalList(Lenient.Struct({ message: Schema.Unknown })),
    output: Lenient.OptionalList(Lenient.Opaque),
    content: Lenient.OptionalList(Lenient.Opaque)
  })
)

/** The format that a value belongs to, and whether it is an event of a stream or a whole body. */
export const recognise = (value: unknown): { readonly format: Format; readonly event: boolean } | undefined => {
  const { choices, content, object, output, role, type } = decodeLooks(value)
  if (choices !== undefined) {
    const event = object === "chat.completion.chunk" || !choices.some(({ message }) => message)
    return { format: "openai-chat", event }
  }
  if (output !== undefined) return { format: "openai-responses", event: false }
  if (type.startsWith("response.")) return { format: "openai-responses", event: true }
  if (anthropicEvent.test(type)) return { format: "anthropic", event: true }
  return role === "assistant" && content !== undefined ? { format: "anthropic", event: false } : undefined
}

/** The failure for a value that is not what was `expected`. It names the reader that the value looks meant for. */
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
