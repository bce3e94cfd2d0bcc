/** The SDK's provider interface. `ai` does not export these types by name, and it is our only peer. */
import type { wrapLanguageModel } from "ai"

export type ProviderModel = ReturnType<typeof wrapLanguageModel>
export type CallOptions = Parameters<ProviderModel["doGenerate"]>[0]
export type PromptMessage = CallOptions["prompt"][number]
export type AssistantPart = Extract<PromptMessage, { role: "assistant" }>["content"][number]
export type Generated = Pick<
  Awaited<ReturnType<ProviderModel["doGenerate"]>>,
  "content" | "finishReason" | "usage" | "warnings"
>
export type Content = Generated["content"][number]
export type StreamPart =
  Awaited<ReturnType<ProviderModel["doStream"]>>["stream"] extends ReadableStream<infer Part> ? Part : never
