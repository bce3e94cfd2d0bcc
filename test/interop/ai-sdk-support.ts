import { createAnthropic } from "@ai-sdk/anthropic"
import { createOpenAICompatible } from "@ai-sdk/openai-compatible"
import { Effect } from "effect"
import type { Answer } from "../support/provider.ts"
import { bodyOf, eventsOf, toSse, type Turn } from "../support/replies.ts"
import { serve } from "../support/server.ts"
import { SECRET } from "../support/core.ts"

Object.assign(globalThis, { AI_SDK_LOG_WARNINGS: false })

export type Vendor = "openai-chat" | "anthropic"

/** A real provider of the SDK on a loopback server, which gives `answers` in order and then says "done". */
export const sdkModel = (format: Vendor, ...answers: ReadonlyArray<Answer>) =>
  Effect.gen(function* () {
    const requests: Array<any> = []
    const baseURL = yield* serve((body, response, request) => {
      const answer = answers[requests.push(body) - 1] ?? { text: "done" }
      if (typeof answer === "function") return answer(response, request)
      response.writeHead(200, { "content-type": body.stream ? "text/event-stream" : "application/json" })
      return response.end(body.stream ? toSse(eventsOf(format, answer)) : JSON.stringify(bodyOf(format, answer)))
    })
    const model =
      format === "anthropic"
        ? createAnthropic({ baseURL, apiKey: SECRET })("claude-sonnet-4-5")
        : createOpenAICompatible({ baseURL, name: "local", apiKey: SECRET })("m")
    return { model, requests }
  })

export const calling = (...calls: ReadonlyArray<readonly [name: string, args: string, id?: string]>): Turn => ({
  calls: calls.map(([name, args, id], i) => ({ id: id ?? `c${i}`, name, arguments: args }))
})

/** The results in a Chat Completions request. */
export const resultsIn = (request: any): Array<string> =>
  request.messages.filter(({ role }: any) => role === "tool").map(({ content }: any) => content)

export const stored = <A>(value: A): A => JSON.parse(JSON.stringify(value))

export const png = "iVBORw0KGgo="
