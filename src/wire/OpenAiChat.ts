/** OpenAI's Chat Completions format, which Ollama, vLLM, Groq, Mistral, DeepSeek, Gemini and others also speak. */
import type * as Effect from "effect/Effect"
import type * as Stream from "effect/Stream"
import type { Toolkit } from "../internal/contract/Toolkit.ts"
import {
  assembleWith,
  ChatAssembler,
  dataUrl,
  declare,
  exchanges,
  type ObjectSchema,
  parseWith,
  type Parts,
  readChat,
  sanitise,
  toPart,
  weave
} from "./internal/index.ts"
import type * as Wire from "./Reply.ts"
import type { Finding, InvalidReply, ProviderError, Reply, Result } from "./Reply.ts"

/** A member of a request's `tools`. */
export interface ToolDefinition {
  type: "function"
  function: { name: string; description: string; parameters: ObjectSchema; strict?: boolean }
}

/** At run time it also has whatever the server needs back, such as `reasoning_content`. */
export interface AssistantMessage {
  role: "assistant"
  content: string | Array<{ type: "text"; text: string }> | null
  tool_calls?: Array<{ id: string; type: "function"; function: { name: string; arguments: string } }>
}

/** The result of one call. */
export interface ToolMessage {
  role: "tool"
  tool_call_id: string
  content: string
}

/** Carries attachments, which a tool message cannot. */
export interface UserMessage {
  role: "user"
  content: Array<
    | { type: "text"; text: string }
    | { type: "image_url"; image_url: { url: string } }
    | { type: "file"; file: { filename: string; file_data: string } }
  >
}

/** A member of a request's `messages`. */
export type Message = AssistantMessage | ToolMessage | UserMessage

/** Options for `tools` and `check`. */
export interface ToolOptions extends Wire.ToolOptions {
  /** `"gemini"` keeps to the part of JSON Schema that Gemini takes. It has no strict mode. */
  readonly profile?: "gemini" | undefined
}

/** The request's `tools`. A name that providers forbid is sent as an alias, which a batch maps back. */
export const tools = (toolkit: Toolkit, options?: ToolOptions): Array<ToolDefinition> =>
  declare(toolkit, options?.profile ?? "openai-chat", options).tools.map((declared) => ({
    type: "function",
    function: declared
  }))

/** What `tools` renames or loosens under the same options, and what the provider would refuse all the same. */
export const check = (toolkit: Toolkit, options?: ToolOptions): Array<Finding> =>
  declare(toolkit, options?.profile ?? "openai-chat", options).findings

/** Reads a response body, parsed or as JSON text. Of several choices, it reads the first. */
export const parse = (body: unknown): Effect.Effect<Reply, InvalidReply | ProviderError> =>
  parseWith(body, readChat, "a Chat Completions body with `choices[0].message`")

/** Assembles a stream of chunks, parsed or as JSON text. */
export const parseStream = <E, R>(
  events: Stream.Stream<unknown, E, R>
): Effect.Effect<Reply, InvalidReply | ProviderError | E, R> =>
  assembleWith(events, () => new ChatAssembler(), "Chat Completions chunks with `choices`")

/** Options for `messages`. */
export interface MessageOptions extends Wire.MessageOptions {
  /** `"mistral"` replaces any id that is not nine letters or digits. Default: any id of up to 40 characters stays. */
  readonly ids?: "mistral" | undefined
}

const parts: Parts<UserMessage["content"][number]> = {
  maxImageChars: 20 * 1024 * 1024,
  text: (text) => ({ type: "text", text }),
  image: (mediaType, data) => ({ type: "image_url", image_url: { url: dataUrl(mediaType, data) } }),
  pdf: (filename, data) => ({ type: "file", file: { filename, file_data: dataUrl("application/pdf", data) } })
}

/**
 * The assistant's message, a tool message for each call, and one user message if there are attachments.
 *
 * A call without an outcome is answered all the same. An outcome without a call throws a `TypeError`.
 */
export const messages = (reply: Reply, outcomes: ReadonlyArray<Result>, options?: MessageOptions): Array<Message> => {
  const legal = options?.ids === "mistral" ? /^[a-zA-Z0-9]{9}$/ : /^[!-~]{1,40}$/
  const paired = exchanges(reply, outcomes, legal, options?.history)
  const items = weave(reply, paired, {
    name: "openai-chat",
    plain: (content) => ({ content }),
    callId: (item) => item["id"],
    write: ({ id, json, name }, item) => ({ ...item, id, type: "function", function: { name, arguments: json } })
  })
  const calls = items.filter((item) => item["id"] !== undefined)
  const turn = items.find((item) => item["id"] === undefined)
  const content = turn?.["content"] || (calls.length > 0 ? null : "")
  // The server's own fields go back unread, so the type cannot be checked.
  const assistant = {
    role: "assistant",
    ...turn,
    content,
    ...(calls.length > 0 ? { tool_calls: calls } : {})
  } as AssistantMessage
  const attachments = paired.flatMap(({ id, media, name }) =>
    media.length === 0
      ? []
      : [parts.text(`Attached to the result of ${name} (${id}):`), ...media.map((item) => toPart(item, parts))]
  )
  return sanitise([
    assistant,
    ...paired.map(({ id, text }): ToolMessage => ({ role: "tool", tool_call_id: id, content: text })),
    ...(attachments.length === 0 ? [] : [{ role: "user" as const, content: attachments }])
  ])
}
