/** A conversation as another framework's model takes it: each assistant turn together with its results. */
import { wellFormed } from "../../internal/base/index.ts"
import type { AssistantMessage, Message, UserMessage } from "../Message.ts"
import { type Exchange, exchanges } from "./exchanges.ts"
import { noUsage, resultsAfter } from "./conversation.ts"

export interface AssistantTurn extends AssistantMessage {
  /** In call order, with ids that every provider accepts and that are unique in the conversation. */
  readonly exchanges: ReadonlyArray<Exchange>
}

export const turnsOf = (messages: ReadonlyArray<Message>): Array<UserMessage | AssistantTurn> => {
  const history: Array<{ readonly call_id: string }> = []
  return messages.flatMap((message, i): Array<UserMessage | AssistantTurn> => {
    if (message.role === "tool") return []
    const content = wellFormed(message.content)
    if (message.role !== "assistant") return [{ role: message.role, content }]
    const reply = { calls: message.calls ?? [], text: content, finishReason: "stop", usage: noUsage } as const
    const paired = exchanges(reply, resultsAfter(messages, i), /^[\w-]{1,40}$/, history)
    for (const { id } of paired) history.push({ call_id: id })
    return [{ ...message, content, exchanges: paired }]
  })
}
