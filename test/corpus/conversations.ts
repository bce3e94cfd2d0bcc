/** Replays each recorded Chat Completions exchange and each recorded error to the agent, over HTTP on loopback. */
import assert from "node:assert/strict"
import { Effect, Schema } from "effect"
import { Tool, Toolkit } from "effect-toolcall"
import { Agent, type Message, OpenAiCompatible } from "effect-toolcall/agent"
import { violations } from "../support/provider-rules.ts"
import { bodyOf } from "../support/replies.ts"
import { serve } from "../support/server.ts"
import { recordings } from "./replies.ts"
import { check, run, tally } from "./report.ts"

const toMessage = ({ content, role, tool_call_id, tool_calls }: any): Message => {
  const text = typeof content === "string" ? content : content ? JSON.stringify(content) : ""
  if (role === "tool") return { role, callId: tool_call_id, toolName: "", outcome: "Success", content: text }
  if (role !== "assistant") return { role: role === "user" ? role : "system", content: text }
  return { role, content: text, calls: (tool_calls ?? []).map(({ function: called, id }: any) => ({ id, ...called })) }
}

const input = Schema.Record({ key: Schema.String, value: Schema.Unknown })

const expectedEnd = (status: number, text: string) => {
  if (status === 200 || text.includes("tool_use_failed")) return "Done"
  return status === 429
    ? "ModelRateLimited"
    : status === 404 || text.includes("model_not_found")
      ? "ModelConfigError"
      : "ModelBadRequest"
}

export const checkConversations = async (folder: string) => {
  const counts = tally()
  for (const { path, request, response, source, status, stream } of recordings(folder)) {
    const chat = path.endsWith("/chat/completions")
    if (!chat && status === 200) continue
    await check(`agent, ${source}`, async () => {
      const text = typeof response === "string" ? response : JSON.stringify(response)
      const names = new Set<string>((request?.tools ?? []).flatMap((tool: any) => tool.function?.name ?? []))
      const toolkit = Toolkit.make(
        ...[...names].map((name) => Tool.make(name, { description: "", input, run: Effect.succeed }))
      )
      const messages = chat && request?.messages ? request.messages.map(toMessage) : [{ role: "user", content: "Go." }]
      const sent: Array<any> = []
      const program = Effect.gen(function* () {
        const baseUrl = yield* serve((body, out) =>
          sent.push(body) === 1
            ? out.writeHead(status, { "content-type": stream ? "text/event-stream" : "application/json" }).end(text)
            : out.end(JSON.stringify(bodyOf("openai-chat", { text: "Done." })))
        )
        return yield* Effect.provide(
          Effect.merge(Agent.run({ toolkit, messages })),
          OpenAiCompatible.layer({ baseUrl, model: "m", maxRetries: 0 })
        )
      })
      const result = await run(Effect.scoped(program))
      const end = result._tag === "ModelFailed" ? result.error._tag : result._tag
      assert.deepEqual([end, sent.length], [expectedEnd(status, text), end === "Done" ? 2 : 1])
      assert.deepEqual(
        sent.flatMap((body) => violations("openai-chat", body.messages)),
        []
      )
      counts.add(status === 200 ? "conversations continued" : `errors ending in ${end}`)
    })
  }
  counts.print("Agent")
}
