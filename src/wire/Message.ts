import type { Media, Outcome, ToolCall } from "../internal/contract/index.ts"
import type { Reply } from "./Reply.ts"

/** Text from the user, or instructions. */
export interface UserMessage {
  readonly role: "user" | "system"
  readonly content: string
}

/** A reply of the model, with its calls. */
export interface AssistantMessage {
  readonly role: "assistant"
  readonly content: string
  readonly calls?: ReadonlyArray<ToolCall>
  /** What the provider needs back, such as reasoning and signatures. */
  readonly native?: NonNullable<Reply["native"]>
}

/** The model's view of one outcome. */
export interface ToolMessage {
  readonly role: "tool"
  readonly callId: string
  readonly toolName: string
  readonly outcome: Outcome["_tag"]
  /** What the model reads. */
  readonly content: string
  readonly media?: ReadonlyArray<Media>
}

/** One message of a conversation, for any provider. It is plain JSON: store it, and pass it back as `messages`. */
export type Message = UserMessage | AssistantMessage | ToolMessage
