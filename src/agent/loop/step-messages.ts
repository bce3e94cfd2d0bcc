/**
 * The messages that one step adds to a conversation. The loop builds what the model reads from these, and a durable run
 * what it reports, so the two cannot differ.
 */
import type { Outcome, ToolCall } from "../../internal/contract/index.ts"
import { interruptedText } from "../../internal/pipeline/index.ts"
import { fromOutcome, fromReply } from "../../wire/internal/index.ts"
import type { Message } from "../../wire/Message.ts"
import type { Reply } from "../../wire/Reply.ts"

/** What the model reads of a call's outcome. */
export type CallResult = Pick<Outcome, "_tag" | "callId" | "toolName" | "text" | "media">

export interface Step {
  readonly reply: Reply
  /** One for each call of the reply. Absent if they were never run. */
  readonly results?: ReadonlyArray<CallResult>
  /** What the loop itself told the model afterwards. */
  readonly said?: string | undefined
}

/** How a call reads that has no outcome. */
export const withoutOutcome = (call: ToolCall, started: boolean): CallResult & { readonly _tag: "Interrupted" } => ({
  _tag: "Interrupted",
  callId: call.id,
  toolName: call.name,
  text: interruptedText(started),
  media: []
})

export const messagesOf = ({ reply, results, said }: Step): Array<Message> => [
  fromReply(reply),
  ...(results ?? reply.calls.map((call) => withoutOutcome(call, false))).map(fromOutcome),
  ...(said === undefined ? [] : [{ role: "user", content: said } as const])
]
