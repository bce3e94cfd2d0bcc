/** From what a provider of the SDK generated to a `Reply`. */
import * as Either from "effect/Either"
import * as Encoding from "effect/Encoding"
import type { ToolCall } from "../../../../internal/contract/index.ts"
import { type Finished, isMalformedCall } from "../../../../model/index.ts"
import { type Fields, reportTextCalls, toCall, toUsage } from "../../../../wire/internal/index.ts"
import type { FinishReason, Reply } from "../../../../wire/Reply.ts"
import type { Content, Generated } from "./sdk-types.ts"

/** The format of `Reply.native`. Its items are parts of a prompt, and users store them. */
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

const replyOf = ({ content, finishReason, usage }: Generated): Reply => {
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
  return reportTextCalls({
    text: content.map((part) => (part.type === "text" ? part.text : "")).join(""),
    usage: toUsage({
      inputTokens: usage.inputTokens.total,
      outputTokens: usage.outputTokens.total,
      cachedInputTokens: usage.inputTokens.cacheRead,
      reasoningTokens: usage.outputTokens.reasoning
    }),
    calls,
    finishReason: reason === "stop" && calls.length > 0 ? "tool_calls" : reason,
    // Metadata may hold `undefined`, and a reply is plain JSON.
    native: { format, items: JSON.parse(JSON.stringify(items)) }
  })
}

/** The last event of a request that generated this. */
export const finishedOf = (generated: Generated): Finished => {
  const { unified } = generated.finishReason
  const raw = generated.finishReason.raw ?? unified
  const failed = unified === "error" || isMalformedCall(raw)
  return { _tag: "Finished", reply: replyOf(generated), fault: failed ? raw : undefined }
}
