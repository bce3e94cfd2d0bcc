/** Builds a Responses body from its events. */
import type { Reply } from "../../Reply.ts"
import { type Assembler, fields, type Fields, idOf, records, severalReplies, string, throwIfError } from "../body.ts"
import { isCallItem, readResponses } from "./reply.ts"

interface Draft {
  item: Fields
  /** The arguments of a call, or the text of a message, so far. */
  text: string
  done: boolean
}

const streamed = /^response\.(?:function_call_arguments|custom_tool_call_input|output_text)\.(delta|done)$/

const settle = ({ done, item, text }: Draft): Fields => {
  if (item["type"] === "message" && !done) {
    return { ...item, status: "incomplete", content: [{ type: "output_text", text, annotations: [] }] }
  }
  if (!isCallItem(item)) return done ? item : { ...item, status: "incomplete" }
  const field = item["type"] === "function_call" ? "arguments" : "input"
  const status = done && item["status"] !== "incomplete" ? "completed" : "incomplete"
  return { ...item, status, [field]: done ? item[field] || text : text || item[field] }
}

export class ResponsesAssembler implements Assembler {
  private drafts: Array<Draft> = []
  /** By item id and by index. Servers get either wrong, but not both. */
  private readonly byKey = new Map<string, Draft>()
  private response: Fields = { status: "in_progress" }
  private ended = false

  push(event: Fields): boolean {
    const type = string(event["type"])
    if (!type.startsWith("response.")) return false
    if (type === "response.created") {
      if (this.ended) throw severalReplies()
      // A second start is a retry upstream, and the fragments of the first attempt are void.
      this.drafts = []
      this.byKey.clear()
    }
    if (event["response"]) {
      throwIfError(event["response"])
      this.ended = /^response\.(?:completed|incomplete|failed)$/.test(type)
      this.response = {
        ...fields(event["response"]),
        status: this.ended ? type.slice("response.".length) : "in_progress"
      }
    }
    if (type === "response.output_item.added") this.open(event)
    if (type === "response.output_item.done") {
      const [found, item] = [this.find(event), fields(event["item"])]
      const another =
        found?.done === true && (found.item["id"] !== item["id"] || found.item["call_id"] !== item["call_id"])
      Object.assign(found === undefined || another ? this.open(event) : found, { item, done: true })
    }
    const phase = streamed.exec(type)?.[1]
    const draft = phase === undefined ? undefined : (this.find(event) ?? this.drafts.at(-1))
    if (draft !== undefined && phase === "delta") draft.text += string(event["delta"])
    if (draft !== undefined && phase === "done") draft.text = string(event["arguments"] ?? event["input"]) || draft.text
    return true
  }

  private keys(event: Fields): Array<string> {
    const [id, index] = [idOf(event["item_id"] ?? fields(event["item"])["id"]), idOf(event["output_index"])]
    return [`${index} ${id}`, ...(id === "" ? [] : [`id ${id}`]), `index ${index}`]
  }

  private find(event: Fields): Draft | undefined {
    return this.keys(event)
      .map((key) => this.byKey.get(key))
      .find((draft) => draft !== undefined)
  }

  private open(event: Fields): Draft {
    const draft: Draft = { item: fields(event["item"]), text: "", done: false }
    this.drafts.push(draft)
    for (const key of this.keys(event)) this.byKey.set(key, draft)
    return draft
  }

  finish(): Reply {
    // The closing event repeats the items, though some servers leave them out. Each item's own `done` comes first.
    const final = this.ended ? records(this.response["output"]) : []
    const complete = this.drafts.length >= final.length && this.drafts.every((draft) => draft.done)
    const output = complete || final.length < this.drafts.length ? this.drafts.map(settle) : final
    return readResponses({ ...this.response, output })!
  }
}
