/** Keeps a conversation fit to send. */
import type { Outcome, ToolCall } from "../../internal/contract/index.ts"
import type { AssistantMessage, Message, ToolMessage } from "../Message.ts"
import type { Reply, Result, Usage } from "../Reply.ts"
import { missing } from "./exchanges.ts"

export const noUsage: Usage = { inputTokens: 0, outputTokens: 0, cachedInputTokens: 0, reasoningTokens: 0 }

export const addUsage = (a: Usage, b: Usage): Usage => ({
  inputTokens: a.inputTokens + b.inputTokens,
  outputTokens: a.outputTokens + b.outputTokens,
  cachedInputTokens: a.cachedInputTokens + b.cachedInputTokens,
  reasoningTokens: a.reasoningTokens + b.reasoningTokens
})

export const fromReply = ({ calls, native, text }: Reply): AssistantMessage => ({
  role: "assistant",
  content: text,
  ...(calls.length === 0 ? {} : { calls }),
  ...(native === undefined ? {} : { native })
})

export const fromOutcome = ({
  _tag,
  callId,
  media,
  text,
  toolName
}: Pick<Outcome, "_tag" | "callId" | "media" | "text" | "toolName">): ToolMessage => ({
  role: "tool",
  callId,
  toolName,
  outcome: _tag,
  content: text,
  ...(media.length === 0 ? {} : { media })
})

export const unanswered = ({ id, name }: ToolCall, text: string): ToolMessage =>
  fromOutcome({ _tag: "Interrupted", callId: id, toolName: name, text, media: [] })

/** Puts exactly one result after each call, in call order. A result that has no call is kept as a user's text. */
export const mend = (messages: ReadonlyArray<Message>): Array<Message> => {
  const out: Array<Message> = []
  let open = new Map<string, Array<number>>()
  messages.forEach((message, i) => {
    if (!["system", "user", "assistant", "tool"].includes(message?.role) || typeof message.content !== "string") {
      throw new TypeError(
        `Message ${i + 1} needs a \`role\` and a string \`content\`. Pass the \`messages\` of an earlier run, not a provider's own.`
      )
    }
    if (message.role === "tool") {
      const at = open.get(message.callId)?.shift()
      if (at !== undefined) out[at] = message
      else out.push({ role: "user", content: `An earlier call to ${message.toolName} gave: ${message.content}` })
      return
    }
    out.push(message)
    if (message.role !== "assistant") return
    open = new Map()
    for (const call of message.calls ?? []) {
      const places = open.get(call.id) ?? []
      open.set(call.id, places)
      places.push(out.push(unanswered(call, missing)) - 1)
    }
  })
  return out
}

/** The results of the calls that message `at` of a mended conversation makes. */
export const resultsAfter = (messages: ReadonlyArray<Message>, at: number): Array<Result> => {
  const results: Array<Result> = []
  for (;;) {
    const next = messages[at + 1 + results.length]
    if (next?.role !== "tool") return results
    results.push({ _tag: next.outcome, callId: next.callId, text: next.content, media: next.media ?? [] })
  }
}
