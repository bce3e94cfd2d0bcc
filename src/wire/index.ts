export * as Anthropic from "./Anthropic.ts"
export * as OpenAiChat from "./OpenAiChat.ts"
export * as OpenAiResponses from "./OpenAiResponses.ts"
export * from "./Reply.ts"
