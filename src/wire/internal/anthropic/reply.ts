/** From an Anthropic message to a `Reply`. */
import type { ToolCall } from "../../../internal/contract/index.ts"
import type { FinishReason, Reply } from "../../Reply.ts"
import { fields, type Fields, idOf, keep, records, string, toCall, tokens } from "../body.ts"
import { exactArguments } from "../exact-json.ts"

const reasons = new Map<unknown, FinishReason>([
  ["end_turn", "stop"],
  ["stop_sequence", "stop"],
  ["tool_use", "stop"],
  ["max_tokens", "length"],
  ["model_context_window_exceeded", "length"],
  ["refusal", "content_filter"],
  ["pause_turn", "pause"]
])

/** The API refuses thinking without a signature, and blank text. Signed thinking goes back even when it is empty. */
export const isReplayable = (block: Fields): boolean =>
  block["type"] === "thinking"
    ? Boolean(block["signature"])
    : block["type"] !== "text" || string(block["text"]).trim() !== ""

/** `unended` holds the blocks of a stream that were never closed. */
export const readAnthropic = (body: Fields, unended?: ReadonlySet<Fields>): Reply | undefined => {
  if (!Array.isArray(body["content"]) || (body["role"] ?? "assistant") !== "assistant") return undefined
  const given = body["stop_reason"]
  const reason = given ? (reasons.get(given) ?? "other") : unended === undefined ? "stop" : "incomplete"
  const all = records(body["content"])
  // The provider asks that whatever came before a refusal be discarded.
  const blocks = reason === "content_filter" ? [] : all
  const calls: Array<ToolCall> = []
  const items = blocks.flatMap((block) => {
    const cut =
      (unended?.has(block) === true && reason !== "stop") ||
      ((reason === "length" || reason === "other") && block === blocks.at(-1))
    if (block["type"] !== "tool_use") return cut && "input" in block ? [] : [block]
    const fromBody = { id: idOf(block["id"]), name: string(block["name"]), arguments: exactArguments(block["input"]) }
    const call = toCall(fromBody, `${calls.length} ${idOf(body["id"])}`, !cut)
    calls.push(call)
    return [{ ...keep(block, (key) => key !== "input"), id: call.id }]
  })
  const usage = fields(body["usage"])
  const cachedInputTokens = tokens(usage["cache_read_input_tokens"])
  return {
    calls,
    text: all.map((block) => (block["type"] === "text" ? string(block["text"]) : "")).join(""),
    finishReason: reason === "stop" && calls.length > 0 ? "tool_calls" : reason,
    usage: {
      inputTokens: tokens(usage["input_tokens"]) + tokens(usage["cache_creation_input_tokens"]) + cachedInputTokens,
      outputTokens: tokens(usage["output_tokens"]),
      cachedInputTokens,
      reasoningTokens: tokens(fields(usage["output_tokens_details"])["thinking_tokens"])
    },
    native: { format: "anthropic", items }
  }
}
