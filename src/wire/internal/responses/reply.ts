/** From a Responses body to a `Reply`. */
import type { ToolCall } from "../../../internal/contract/index.ts"
import type { FinishReason, Reply } from "../../Reply.ts"
import { fields, type Fields, idOf, keep, records, string, toCall, tokens } from "../body.ts"
import { exactArguments } from "../exact-json.ts"

export const isCallItem = (item: Fields): boolean =>
  item["type"] === "function_call" || item["type"] === "custom_tool_call"

const reasonOf = (body: Fields): FinishReason => {
  if (body["status"] === "completed" || !body["status"]) return "stop"
  const detail = fields(body["incomplete_details"])["reason"]
  return detail === "max_output_tokens" ? "length" : detail === "content_filter" ? "content_filter" : "incomplete"
}

/** The API refuses a reasoning item without the item that followed it, and that item's id without the reasoning. */
const replayable = (items: ReadonlyArray<Fields>, stored: boolean): Array<Fields> => {
  const out: Array<Fields> = []
  let orphaned = false
  for (const item of items) {
    if (item["type"] === "reasoning") {
      const retrievable = stored || Boolean(item["encrypted_content"]) || records(item["content"]).length > 0
      if (retrievable && item["status"] !== "incomplete") out.push(item)
      else orphaned = true
    } else if (isCallItem(item) || item["type"] === "message" || item["status"] !== "incomplete") {
      out.push(orphaned && (isCallItem(item) || item["type"] === "message") ? keep(item, (key) => key !== "id") : item)
    }
  }
  return out.slice(0, out.findLastIndex((item) => item["type"] !== "reasoning") + 1)
}

export const readResponses = (body: Fields): Reply | undefined => {
  if (!Array.isArray(body["output"])) return undefined
  const reason = reasonOf(body)
  const calls: Array<ToolCall> = []
  const itemIds = new Set<unknown>()
  const items = records(body["output"]).map((item) => {
    // The official client adds `parsed` and `parsed_arguments`, which the API does not take back.
    if (item["type"] === "message")
      return { ...item, content: records(item["content"]).map((part) => keep(part, (key) => key !== "parsed")) }
    if (!isCallItem(item)) return item
    const custom = item["type"] === "custom_tool_call"
    const args = custom ? JSON.stringify(string(item["input"])) : exactArguments(item["arguments"])
    const ended = item["status"] === "completed" || (reason === "stop" && item["status"] !== "incomplete")
    const call = toCall(
      { id: idOf(item["call_id"]), name: string(item["name"]), arguments: args },
      `${calls.length} ${idOf(body["id"])}`,
      ended
    )
    calls.push(call)
    const dropped = ["arguments", "parsed_arguments", "status", ...(itemIds.has(item["id"]) ? ["id"] : [])]
    itemIds.add(item["id"])
    return { ...keep(item, (key) => !dropped.includes(key)), call_id: call.id }
  })
  const parts = items.flatMap((item) => (item["type"] === "message" ? records(item["content"]) : []))
  const refused = parts.some((part) => part["type"] === "refusal")
  const usage = fields(body["usage"])
  return {
    calls,
    text: parts.map((part) => string(part["text"] ?? part["refusal"])).join(""),
    finishReason: reason !== "stop" ? reason : calls.length > 0 ? "tool_calls" : refused ? "content_filter" : "stop",
    usage: {
      inputTokens: tokens(usage["input_tokens"]),
      outputTokens: tokens(usage["output_tokens"]),
      cachedInputTokens: tokens(fields(usage["input_tokens_details"])["cached_tokens"]),
      reasoningTokens: tokens(fields(usage["output_tokens_details"])["reasoning_tokens"])
    },
    native: { format: "openai-responses", items: replayable(items, body["store"] !== false) }
  }
}
