/** Builds an Anthropic message from its events. */
import * as Either from "effect/Either"
import type { Reply } from "../../Reply.ts"
import { readAnthropic } from "./reply.ts"
import { type Assembler, fields, type Fields, keep, records, severalReplies, string } from "../body.ts"
import { parseExact } from "../exact-json.ts"

interface Draft {
  readonly block: Fields
  json: string
  ended: boolean
  citations?: Array<unknown>
}

const present = (_: string, value: unknown): boolean => value !== null && value !== undefined

const apply = (draft: Draft, delta: Fields): void => {
  const { block } = draft
  if (delta["type"] === "input_json_delta") draft.json += string(delta["partial_json"])
  else if (delta["type"] === "citations_delta") {
    draft.citations ??= records(block["citations"])
    draft.citations.push(delta["citation"])
    block["citations"] = draft.citations
  } else {
    // Every other delta adds to the block's field of the same name: `text`, `thinking`, `signature`.
    for (const [key, value] of Object.entries(delta)) {
      if (key !== "type" && typeof value === "string") block[key] = string(block[key]) + value
    }
  }
}

export class AnthropicAssembler implements Assembler {
  private message: Fields = {}
  private drafts: Array<Draft> = []
  private readonly byIndex = new Map<unknown, Draft>()
  private stopped = false

  push(event: Fields): boolean {
    const draft = this.byIndex.get(event["index"]) ?? this.drafts.at(-1)
    switch (event["type"]) {
      case "message_start":
        this.start(fields(event["message"]))
        return true
      case "content_block_start": {
        const opened: Draft = { block: { ...fields(event["content_block"]) }, json: "", ended: false }
        // The official client keeps filling in the message that it gave us at the start, so those blocks come again.
        if (this.byIndex.size === 0 && typeof event["index"] === "number") this.drafts.splice(event["index"])
        this.drafts.push(opened)
        this.byIndex.set(event["index"], opened)
        return true
      }
      case "content_block_delta":
        if (draft !== undefined) apply(draft, fields(event["delta"]))
        return true
      case "content_block_stop":
        if (draft !== undefined) draft.ended = true
        return true
      case "message_delta": {
        const usage = { ...fields(this.message["usage"]), ...keep(fields(event["usage"]), present) }
        this.message = { ...this.message, ...keep(fields(event["delta"]), present), usage }
        return true
      }
      case "message_stop":
        return (this.stopped = true)
      default:
        return false
    }
  }

  private start(message: Fields): void {
    if (this.stopped) throw severalReplies()
    // A second start is a retry upstream, and the fragments of the first attempt are void.
    this.message = message
    this.drafts = records(message["content"]).map((block) => ({ block: { ...block }, json: "", ended: true }))
    this.byIndex.clear()
  }

  finish(): Reply {
    const unended = new Set<Fields>()
    const content = this.drafts.flatMap(({ block, ended, json }) => {
      if (!ended) unended.add(block)
      if (json === "") return [block]
      // A call's text stays text, so that the pipeline judges it. The provider's own tools need an object back.
      const input = block["type"] === "tool_use" ? Either.right(json) : Either.try(() => parseExact(json))
      return Either.isLeft(input) ? [] : [Object.assign(block, { input: input.right })]
    })
    // Without a stop reason, there is no telling whether the token limit closed the last block.
    if (!this.message["stop_reason"] && content.length > 0) unended.add(content.at(-1)!)
    return readAnthropic({ ...this.message, role: "assistant", content }, unended)!
  }
}
