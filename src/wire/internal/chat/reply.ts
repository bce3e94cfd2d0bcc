/** From a Chat Completions message to a `Reply`. */
import type { ToolCall } from "../../../internal/contract/index.ts"
import type { FinishReason, Reply, Usage } from "../../Reply.ts"
import { throwIfError } from "../errors.ts"
import { exactArguments } from "../exact-json.ts"
import { type Fields, keep, string } from "../fields.ts"
import type { BodyFormat } from "../read.ts"
import { toCall } from "../to-call.ts"
import { noUsage } from "../usage.ts"
import * as Chat from "./schema.ts"

const reasons = new Map<string, FinishReason>([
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

/** A `finish_reason` in our terms. A reply with calls is `"stop"` here. */
export const reasonOf = (given: string): FinishReason => reasons.get(given.toLowerCase()) ?? "other"

/** Strict servers refuse fields that they only ever send, such as `annotations`. These are the ones they need back. */
export const isEchoed = (key: string): boolean =>
  /reasoning|thinking|thought|signature|extra_content|provider_specific/.test(key)

const standardCallFields = new Set(["id", "index", "type", "function", "custom"])

/** The fields that a server adds to a call, such as Gemini's signature. It needs them back. */
export const extrasOf = (call: Chat.Call): Fields =>
  keep(call.raw, (key, value) => !standardCallFields.has(key) && value !== null)

const textOf = ({ content }: Chat.Message): string =>
  typeof content === "string"
    ? content
    : Chat.decodeParts(content)
        .map(({ text, type }) => (type === "text" ? text : ""))
        .join("")

const entriesOf = ({ function_call, tool_calls }: Chat.Message): ReadonlyArray<Chat.Call> =>
  tool_calls.length === 0 && function_call?.name ? [Chat.decodeCall({ function: function_call })] : tool_calls

const callOf = ({ custom, function: called, id, type }: Chat.Call): Required<Omit<ToolCall, "cutOff">> =>
  type === "custom"
    ? { id, name: custom?.name ?? "", arguments: JSON.stringify(string(custom?.input)) }
    : { id, name: called?.name ?? "", arguments: exactArguments(called?.arguments) }

const usageOf = (usage: Chat.Usage | undefined): Usage =>
  usage === undefined
    ? { ...noUsage }
    : {
        inputTokens: usage.prompt_tokens,
        outputTokens: usage.completion_tokens,
        cachedInputTokens: usage.prompt_tokens_details.cached_tokens || usage.prompt_cache_hit_tokens,
        reasoningTokens: usage.completion_tokens_details.reasoning_tokens
      }

/** What a completion says beside its choices. */
export type Head = Pick<Chat.Completion, "id" | "created" | "usage">

/** The reply of a whole message, whether it came in a body or was assembled from chunks. */
export const replyOf = (head: Head, message: Chat.Message, reason: FinishReason): Reply => {
  // A reason that we do not know, such as vLLM's `abort`, may well be a cut. Calls can stream side by side, so a cut
  // may have come before the arguments of any of them.
  const whole = reason === "stop"
  const entries = entriesOf(message)
  const calls = entries.map((entry, i) => toCall(callOf(entry), `${i} ${head.id} ${head.created}`, whole))
  const { content, refusal } = message
  const turn = {
    content,
    ...(refusal === "" ? {} : { refusal }),
    ...keep(message.raw, (key, value) => isEchoed(key) && value !== null)
  }
  const withoutCalls = refusal === "" ? reason : "content_filter"
  return {
    calls,
    text: textOf(message) || refusal,
    finishReason: whole && calls.length > 0 ? "tool_calls" : withoutCalls,
    usage: usageOf(head.usage),
    native: {
      format: "openai-chat",
      items: [turn, ...entries.map((entry, i) => ({ ...extrasOf(entry), id: calls[i]?.id }))]
    }
  }
}

/** Reads a Chat Completions body. Of several choices, it reads the first. */
export const chatBody: BodyFormat<Chat.Completion> = {
  expected: "a Chat Completions body with `choices[0].message`",
  decode: Chat.decodeCompletion,
  toReply: ({ choices, created, id, usage, x_groq }) => {
    const choice = choices?.[0]
    throwIfError(choice?.raw)
    if (choice?.message === undefined) return undefined
    return replyOf(
      { id, created, usage: usage ?? x_groq.usage },
      choice.message,
      reasonOf(choice.finish_reason ?? "stop")
    )
  }
}
