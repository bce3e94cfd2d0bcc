/** From a Chat Completions message to a `Reply`. */
import type { FinishReason, Reply } from "../../Reply.ts"
import { fields, type Fields, idOf, keep, records, string, throwIfError, toCall, tokens } from "../body.ts"
import { exactArguments } from "../exact-json.ts"

const reasons = new Map<unknown, FinishReason>([
  ["stop", "stop"],
  ["tool_calls", "stop"],
  ["function_call", "stop"],
  ["tool_use", "stop"],
  ["end_turn", "stop"],
  ["eos", "stop"],
  ["length", "length"],
  ["max_tokens", "length"],
  ["model_length", "length"],
  ["content_filter", "content_filter"],
  ["error", "incomplete"]
])

/** Strict servers refuse fields that they only ever send, such as `annotations`. These are the ones they need back. */
export const isEchoed = (key: string): boolean =>
  /reasoning|thinking|thought|signature|extra_content|provider_specific/.test(key)

const standardCallFields = new Set(["id", "index", "type", "function", "custom"])
export const isCallExtra = (key: string, value: unknown): boolean => !standardCallFields.has(key) && value !== null

const textOf = (content: unknown): string =>
  string(content) ||
  records(content)
    .map((part) => (part["type"] === "text" ? string(part["text"]) : ""))
    .join("")

/** `cut` is set for a stream that ended without a finish reason. */
export const readChat = (body: Fields, cut = false): Reply | undefined => {
  const choice = records(body["choices"])[0] ?? {}
  throwIfError(choice)
  if (!choice["message"]) return undefined
  const message = fields(choice["message"])
  const given = choice["finish_reason"]
  const reason = cut ? "incomplete" : given ? (reasons.get(string(given).toLowerCase()) ?? "other") : "stop"
  // A reason that we do not know, such as vLLM's `abort`, may well be a cut.
  const whole = reason === "stop"

  const listed = records(message["tool_calls"])
  const legacy = string(fields(message["function_call"])["name"]) === "" ? [] : [{ function: message["function_call"] }]
  const entries: Array<Fields> = listed.length > 0 ? listed : legacy
  const calls = entries.map((entry, i) => {
    const custom = entry["type"] === "custom"
    const { arguments: args, input, name } = fields(entry[custom ? "custom" : "function"])
    const call = {
      id: idOf(entry["id"]),
      name: string(name),
      arguments: custom ? JSON.stringify(string(input)) : exactArguments(args)
    }
    // Calls can stream side by side, so a cut may have come before the arguments of any of them.
    return toCall(call, `${i} ${idOf(body["id"])} ${idOf(body["created"])}`, whole)
  })

  const content =
    Array.isArray(message["content"]) && message["content"].length > 0 ? message["content"] : string(message["content"])
  const refusal = string(message["refusal"])
  const turn = {
    content,
    ...(refusal === "" ? {} : { refusal }),
    ...keep(message, (key, value) => isEchoed(key) && value !== null)
  }
  const usage = fields(body["usage"] ?? fields(body["x_groq"])["usage"])
  return {
    calls,
    text: textOf(content) || refusal,
    finishReason: whole && calls.length > 0 ? "tool_calls" : refusal === "" ? reason : "content_filter",
    usage: {
      inputTokens: tokens(usage["prompt_tokens"]),
      outputTokens: tokens(usage["completion_tokens"]),
      cachedInputTokens: tokens(
        fields(usage["prompt_tokens_details"])["cached_tokens"] ?? usage["prompt_cache_hit_tokens"]
      ),
      reasoningTokens: tokens(fields(usage["completion_tokens_details"])["reasoning_tokens"])
    },
    native: {
      format: "openai-chat",
      items: [turn, ...entries.map((entry, i) => ({ ...keep(entry, isCallExtra), id: calls[i]?.id }))]
    }
  }
}
