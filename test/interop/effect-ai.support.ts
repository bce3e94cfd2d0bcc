import { type AiError, LanguageModel, type Response } from "@effect/ai"
import { OpenAiClient, OpenAiLanguageModel } from "@effect/ai-openai"
import { FetchHttpClient } from "@effect/platform"
import { Effect, Layer, Redacted, Stream } from "effect"
import type { Answer } from "../support/provider.ts"
import { violations } from "../support/provider-rules.ts"
import { bodyOf, eventsOf, toSse } from "../support/replies.ts"
import { serve } from "../support/server.ts"

export const KEY = "planted0key0of0no0known0shape"

export const finish = (reason: Response.FinishReason = "stop") =>
  ({ type: "finish", reason, usage: { inputTokens: 2, outputTokens: 1, totalTokens: 3 } }) as const

export const asks = (name: string, params: unknown = {}, id = `id_${name}`) =>
  ({ type: "tool-call", id, name, params }) as const

type Script = ReadonlyArray<Response.AllPartsEncoded> | Effect.Effect<never, AiError.AiError>

/** A real `LanguageModel` over a provider that gives these turns, and then empty ones. */
export const scripted = (...turns: ReadonlyArray<Script>) => {
  const requests: Array<LanguageModel.ProviderOptions> = []
  const next = (request: LanguageModel.ProviderOptions): Effect.Effect<Array<any>, AiError.AiError> =>
    Effect.suspend(() => {
      const turn = turns[requests.push(request) - 1] ?? [finish()]
      return Effect.isEffect(turn) ? turn : Effect.succeed([...turn])
    })
  const layer = Layer.effect(
    LanguageModel.LanguageModel,
    LanguageModel.make({ generateText: next, streamText: (request) => Stream.fromIterableEffect(next(request)) })
  )
  return { layer, requests }
}

/** Adds the fields that `@effect/ai-openai` insists on. */
const whole = (response: any) => ({
  created_at: 1,
  error: null,
  incomplete_details: null,
  instructions: null,
  metadata: null,
  model: "m",
  parallel_tool_calls: true,
  temperature: 1,
  top_p: 1,
  tool_choice: "auto",
  tools: [],
  ...response,
  usage: response.usage && { ...response.usage, output_tokens_details: { reasoning_tokens: 2 }, total_tokens: 18 }
})

export const sseOf = (events: ReadonlyArray<any>) =>
  toSse(events.map((event, i) => ({ ...event, sequence_number: i, response: event.response && whole(event.response) })))

export const openAiAt = (apiUrl: string) =>
  OpenAiLanguageModel.layer({ model: "m" }).pipe(
    Layer.provide(OpenAiClient.layer({ apiUrl, apiKey: Redacted.make(KEY) })),
    Layer.provide(FetchHttpClient.layer)
  )

/** The real `@effect/ai-openai` against a Responses server on loopback. The last answer repeats. */
export const openAi = (...answers: ReadonlyArray<Answer>) =>
  Effect.gen(function* () {
    const requests: Array<any> = []
    const url = yield* serve((body, response, request) => {
      const answer = answers[Math.min(requests.push(body), answers.length) - 1]!
      const problems = violations("openai-responses", body.input)
      if (problems.length > 0) return response.writeHead(400).end(JSON.stringify({ error: problems.join() }))
      if (typeof answer === "function") return answer(response, request)
      response.writeHead(200, { "content-type": body.stream ? "text/event-stream" : "application/json" })
      return response.end(
        body.stream
          ? sseOf(eventsOf("openai-responses", answer, (text) => text.match(/[^]{1,3}/g) ?? []))
          : JSON.stringify(whole(bodyOf("openai-responses", answer)))
      )
    })
    return { layer: openAiAt(url), requests }
  })

/** The results in a Responses request. The provider's package writes each as JSON. */
export const outputsOf = (request: any): Array<string> =>
  request.input.flatMap((item: any) => (item.type === "function_call_output" ? JSON.parse(item.output) : []))
