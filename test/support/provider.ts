import type { IncomingMessage, ServerResponse } from "node:http"
import { Effect } from "effect"
import { violations } from "./provider-rules.ts"
import { bodyOf, eventsOf, toSse, type Turn } from "./replies.ts"
import { serve } from "./server.ts"

export type Answer = Turn | ((response: ServerResponse, request: IncomingMessage) => unknown)

export const failing =
  (status: number, error: unknown, headers: object = { "retry-after-ms": "1" }): Answer =>
  (response) =>
    response.writeHead(status, { ...headers }).end(typeof error === "string" ? error : JSON.stringify({ error }))

/** A Chat Completions server on loopback that is as strict as a provider. Each turn with calls is signed. */
export const provider = (answer: (body: any, n: number) => Answer) =>
  Effect.gen(function* () {
    const requests: Array<any> = []
    const refusals: Array<string> = []
    const baseUrl = yield* serve((body, response, request) => {
      const unsigned = body.messages.some(
        (message: any) => message.tool_calls && message.reasoning_content !== "signed"
      )
      const problems = [...violations("openai-chat", body.messages), ...(unsigned ? ["a dropped signature"] : [])]
      refusals.push(...problems)
      if (problems.length > 0)
        return response.writeHead(400).end(JSON.stringify({ error: { message: problems.join() } }))
      const given = answer(body, requests.push({ ...body, url: request.url, headers: request.headers }) - 1)
      if (typeof given === "function") return given(response, request)
      const turn = { ...(given.calls ? { reasoning: "signed" } : {}), ...given }
      response.writeHead(200, { "content-type": body.stream ? "text/event-stream" : "application/json" })
      return response.end(
        body.stream
          ? toSse(eventsOf("openai-chat", turn, (text) => text.match(/[^]{1,3}/g) ?? []))
          : JSON.stringify(bodyOf("openai-chat", turn))
      )
    })
    return { baseUrl, model: "m", refusals, requests }
  })
