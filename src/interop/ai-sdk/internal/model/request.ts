/** A model request as a provider of the SDK takes it. */
import { wireName } from "../../../../internal/base/index.ts"
import type { ProviderRequest } from "../../../../model/index.ts"
import {
  type AssistantTurn,
  attachmentsOf,
  declare,
  type Exchange,
  sanitise,
  transcript,
  weave
} from "../../../../wire/internal/index.ts"
import { mediaParts } from "../media.ts"
import type { AssistantPart, CallOptions, PromptMessage } from "./sdk-types.ts"
import { format } from "./reply.ts"

const callPart = ({ id, input, name }: Exchange) =>
  ({ type: "tool-call", toolCallId: id, toolName: name, input }) as const

/** The provider's own parts in their order, each call with its metadata. */
const assistantParts = (turn: AssistantTurn): Array<AssistantPart> => {
  const parts: Array<unknown> = weave(
    { ...turn, native: sanitise(turn.native) },
    {
      name: format,
      plain: (text) => ({ type: "text", text }),
      callId: (item) =>
        item["type"] === "tool-call" && item["providerExecuted"] !== true ? item["toolCallId"] : undefined,
      write: (exchange, item) => ({ ...item, ...callPart(exchange) })
    }
  )
  // `reply.ts` wrote the items of this format.
  return (parts as Array<AssistantPart>).filter(
    (part) => part.type !== "text" || part.text.trim() !== "" || part.providerOptions !== undefined
  )
}

const turnMessages = (turn: AssistantTurn): Array<PromptMessage> => {
  const results = turn.exchanges.map(
    ({ id, isError, name, text }) =>
      ({
        type: "tool-result",
        toolCallId: id,
        toolName: name,
        output: { type: isError ? "error-text" : "text", value: text }
      }) as const
  )
  const messages: Array<PromptMessage> = [
    { role: "assistant", content: assistantParts(turn) },
    { role: "tool", content: results },
    // Inside a result, a Chat Completions provider would send an image as base64 text, and a failure can hold none.
    { role: "user", content: attachmentsOf(turn.exchanges, mediaParts) }
  ]
  return messages.filter(({ content }) => content.length > 0)
}

/** The prompt, the tools and the tool choice. */
export const requestOf = ({ messages, toolChoice, toolkit }: ProviderRequest): CallOptions => {
  const prompt = transcript(messages).flatMap((turn): Array<PromptMessage> => {
    if (turn.role === "assistant") return turnMessages(turn)
    const { content } = turn
    return [
      turn.role === "system"
        ? { role: "system", content }
        : { role: "user", content: [{ type: "text", text: content }] }
    ]
  })
  if (toolkit.tools.length === 0) return { prompt }
  return {
    prompt,
    tools: declare(toolkit, "openai-chat").tools.map(({ description, name, parameters }) => ({
      type: "function",
      name,
      description,
      inputSchema: parameters
    })),
    toolChoice:
      typeof toolChoice === "object" ? { type: "tool", toolName: wireName(toolChoice.name) } : { type: toolChoice }
  }
}
