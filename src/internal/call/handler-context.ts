/** All that a handler can touch. Users' handlers get a part of it; scripts, MCP tools and adapted tools get it whole. */
import type { Answer, Pending } from "../contract/index.ts"
import type * as Tool from "../contract/Tool.ts"
import type { CallJournal } from "./call-journal.ts"

export interface HandlerContext {
  /** The tool as it was called, with every policy that was applied after the handler was written. */
  readonly tool: Tool.Any
  readonly callId: string
  readonly idempotencyKey: string
  /** Counts from 1. */
  readonly attempt: number
  /** The JSON from which the input was decoded, after any repair. A call from a program has none. */
  readonly arguments: unknown
  /** What was handed in, if the tool is external. */
  readonly answer: Answer | undefined
  readonly progress: (update: unknown) => void
  /** Throws for an attachment that a provider would refuse. */
  readonly attach: (attachment: Tool.Attachment) => void
  /** Sets what the model reads of this attempt's result, in place of its JSON. */
  readonly show: (text: string) => void
  /** Give it to `openCalls`, to make calls under this one. */
  readonly asParent: Parent
}

/** A call, as the calls under it see it. */
export interface Parent {
  readonly journal: CallJournal
  /** Makes calls its children. If they have paused by the time its handler ends, it pauses for the same requests. */
  readonly adopt: (children: { readonly pending: ReadonlyArray<Pending> }) => void
}
