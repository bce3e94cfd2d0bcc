/** A model request as a Chat Completions body. */
import { wellFormed, wireName } from "../../internal/base/index.ts"
import { noUsage, resultsAfter } from "../../wire/internal/index.ts"
import type { Message } from "../../wire/Message.ts"
import * as OpenAiChat from "../../wire/OpenAiChat.ts"
import type { Model } from "../Model.ts"
import type { Options } from "./options.ts"

export const chatMessages = (messages: ReadonlyArray<Message>, ids?: Options["ids"]): Array<unknown> => {
  const history: Array<unknown> = []
  messages.forEach((message, i) => {
    if (message.role === "user" || message.role === "system")
      history.push({ role: message.role, content: wellFormed(message.content) })
    if (message.role !== "assistant") return
    const { calls = [], content: text, native } = message
    const reply = {
      calls,
      text,
      finishReason: "stop",
      usage: noUsage,
      ...(native === undefined ? {} : { native })
    } as const
    for (const each of OpenAiChat.messages(reply, resultsAfter(messages, i), { history, ids })) history.push(each)
  })
  if (ids !== "mistral") return history
  // Mistral refuses a user's message straight after a tool's.
  return history.flatMap((message, i) =>
    Object(message).role === "user" && Object(history[i - 1]).role === "tool"
      ? [{ role: "assistant", content: "I have the results." }, message]
      : [message]
  )
}

export const chatBody = (
  { messages, toolChoice, toolkit }: Model.Request,
  options: Options,
  stream: boolean
): Record<string, unknown> => {
  const choice =
    typeof toolChoice === "object" ? { type: "function", function: { name: wireName(toolChoice.name) } } : toolChoice
  return {
    model: options.model,
    messages: chatMessages(messages, options.ids),
    // An empty list of tools is refused, and some models refuse any `tool_choice`, even the default.
    ...(toolkit.tools.length === 0
      ? {}
      : { tools: OpenAiChat.tools(toolkit, options), ...(choice === "auto" ? {} : { tool_choice: choice }) }),
    ...(stream ? { stream, stream_options: { include_usage: true } } : {})
  }
}
