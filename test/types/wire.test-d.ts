import type AnthropicSdk from "@anthropic-ai/sdk"
import type { Outcome, Toolkit } from "effect-toolcall"
import { Anthropic, OpenAiChat, OpenAiResponses, type Reply } from "effect-toolcall/wire"
import type OpenAI from "openai"
import { expectTypeOf, test } from "vitest"

declare const toolkit: Toolkit.Toolkit
declare const reply: Reply
declare const outcomes: ReadonlyArray<Outcome.Outcome>

test("tools and messages are arguments that the official clients take", () => {
  expectTypeOf({
    model: "",
    tools: OpenAiChat.tools(toolkit),
    messages: OpenAiChat.messages(reply, outcomes)
  }).toExtend<OpenAI.ChatCompletionCreateParams>()
  expectTypeOf({
    tools: OpenAiResponses.tools(toolkit),
    input: OpenAiResponses.messages(reply, outcomes)
  }).toExtend<OpenAI.Responses.ResponseCreateParams>()
  expectTypeOf({
    model: "",
    max_tokens: 1,
    tools: Anthropic.tools(toolkit),
    messages: Anthropic.messages(reply, outcomes)
  }).toExtend<AnthropicSdk.MessageCreateParams>()
})

test("one provider's messages are not another's", () => {
  expectTypeOf(OpenAiChat.messages(reply, outcomes)).not.toExtend<Array<AnthropicSdk.MessageParam>>()
})
