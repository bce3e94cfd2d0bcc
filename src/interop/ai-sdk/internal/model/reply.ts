/** From what a provider of the SDK generated to a `Reply`. */
import * as Either from "effect/Either"
import * as Encoding from "effect/Encoding"
import type { ToolCall } from "../../../../internal/contract/index.ts"
import type { Model } from "../../../../model/Model.ts"
import { type Fields, reportTextCalls, toCall, tokens } from "../../../../wire/internal/index.ts"
import type { FinishReason } from "../../../../wire/Reply.ts"
import type { Content, Generated } from "./sdk-types.ts"

export const format = "ai-sdk"

const reasons: Record<Generated["finishReason"]["unified"], FinishReason> = {
  stop: "stop",
  "tool-calls": "stop",
  length: "length",
  "content-filter": "content_filter",
  error: "incomplete",
  interrupted: "incomplete",
  other: "other"
}

/** A part as the provider takes it back, less its metadata. */
const echo = (part: Content): Fields | undefined => {
  switch (part.type) {
    case "text":
    case "reasoning":
      return { type: part.type, text: part.text }
    case "custom":
      return { type: part.type, kind: part.kind }
    case "file":
    case "reasoning-file": {
      if (part.data.type !== "data") return undefined
      const { data } = part.data
      const base64 = typeof data === "string" ? data : Encoding.encodeBase64(data)
      return { type: part.type, mediaType: part.mediaType, data: { type: "data", data: base64 } }
    }
    case "tool-call": {
      const { input, toolCallId, toolName, type } = part
      const parsed = Either.getOrElse(
        Either.try((): unknown => JSON.parse(input)),
        () => ({})
      )
      return { type, toolCallId, toolName, input: parsed, providerExecuted: true }
    }
    case "tool-result": {
      const output = { type: part.isError === true ? "error-json" : "json", value: part.result }
      return { type: part.type, toolCallId: part.toolCallId, toolName: part.toolName, output }
    }
    default:
      return undefined
  }
}

export const replyOf = ({ content, finishReason, usage }: Generated): Model.Response => {
  const reason = finishReason.raw === "pause_turn" ? "pause" : reasons[finishReason.unified]
  const whole = reason === "stop" || reason === "pause"
  const calls: Array<ToolCall> = []
  const items = content.flatMap((part, i) => {
    const providerOptions = part.providerMetadata
    if (part.type !== "tool-call" || part.providerExecuted === true) {
      const item = echo(part)
      return item === undefined ? [] : [{ ...item, providerOptions }]
    }
    const call = toCall({ id: part.toolCallId, name: part.toolName, arguments: part.input }, `${i}`, whole)
    // A provider that sends arguments as an object closes them where it cut them, so they look whole.
    calls.push(!whole && i === content.length - 1 ? { ...call, cutOff: true } : call)
    return [{ type: part.type, toolCallId: call.id, providerOptions }]
  })
  const reply = {
    text: content.map((part) => (part.type === "text" ? part.text : "")).join(""),
    usage: {
      inputTokens: tokens(usage.inputTokens.total),
      outputTokens: tokens(usage.outputTokens.total),
      cachedInputTokens: tokens(usage.inputTokens.cacheRead),
      reasoningTokens: tokens(usage.outputTokens.reasoning)
    }
  }
  if (isMalformed(finishReason)) return { ...reply, calls: [], finishReason: "stop", rejected: "It was malformed." }
  return reportTextCalls({
    ...reply,
    calls,
    finishReason: reason === "stop" && calls.length > 0 ? "tool_calls" : reason,
    // Metadata may hold `undefined`, and a reply is plain JSON.
    native: { format, items: JSON.parse(JSON.stringify(items)) }
  })
}

/** Gemini checks calls itself, and ends the reply over a bad one. */
export const isMalformed = ({ raw }: Generated["finishReason"]): boolean => /malformed_function_call/i.test(raw ?? "")
