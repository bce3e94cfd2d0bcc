/** Gathers a provider's stream into what it would have generated in one piece. */
import type { Model } from "../../../../model/Model.ts"
import type { Content, Generated, StreamPart } from "./sdk-types.ts"

type Block = { type: "text" | "reasoning" } & Omit<Extract<Content, { type: "reasoning" }>, "type">
type Call = Extract<Content, { type: "tool-call" }>

export class Assembly {
  /** Set by the stream's last part. */
  generated: Generated | undefined
  private warnings: Generated["warnings"] = []
  private readonly content: Array<Content> = []
  private readonly blocks = new Map<string, Block>()
  /** Calls that have begun. One that never ends is still reported, so that the model hears that it was cut off. */
  private readonly begun = new Map<string, Call>()

  constructor(private readonly onDelta: (delta: Model.Delta) => void) {}

  add(part: StreamPart): void {
    switch (part.type) {
      case "text-start":
      case "text-delta":
      case "text-end":
        return this.write("text", part)
      case "reasoning-start":
      case "reasoning-delta":
      case "reasoning-end":
        return this.write("reasoning", part)
      case "tool-input-start": {
        if (part.providerExecuted === true) return
        const call: Call = { type: "tool-call", toolCallId: part.id, toolName: part.toolName, input: "" }
        this.begun.set(part.id, call)
        return void this.content.push(call)
      }
      case "tool-input-delta": {
        const call = this.begun.get(part.id)
        if (call !== undefined) call.input += part.delta
        return
      }
      case "tool-call": {
        const call = this.begun.get(part.toolCallId)
        this.begun.delete(part.toolCallId)
        return void (call === undefined ? this.content.push(part) : Object.assign(call, part))
      }
      case "tool-result":
      case "custom":
      case "file":
      case "reasoning-file":
        return void this.content.push(part)
      case "stream-start":
        this.warnings = part.warnings
        return
      case "finish": {
        const { usage } = part
        const { raw, unified } = part.finishReason
        // Whatever the provider says, a reply with an open call is not whole.
        const open = this.begun.size > 0 && (unified === "stop" || unified === "tool-calls")
        const finishReason = { raw, unified: open ? "other" : unified } as const
        this.generated = { content: this.content, finishReason, usage, warnings: this.warnings }
        return
      }
      default:
    }
  }

  private write(
    type: Block["type"],
    part: Extract<StreamPart, { type: `${Block["type"]}-${"start" | "delta" | "end"}` }>
  ): void {
    const key = `${type} ${part.id}`
    let block = part.type.endsWith("-start") ? undefined : this.blocks.get(key)
    if (block === undefined) {
      block = { type, text: "" }
      this.blocks.set(key, block)
      this.content.push(block)
    }
    // A signature comes on a late part of its block.
    for (const [provider, metadata] of Object.entries(part.providerMetadata ?? {})) {
      const before = block.providerMetadata
      block.providerMetadata = { ...before, [provider]: { ...before?.[provider], ...metadata } }
    }
    if (!("delta" in part) || part.delta === "") return
    block.text += part.delta
    this.onDelta({ _tag: type === "text" ? "Text" : "Reasoning", delta: part.delta })
  }
}
