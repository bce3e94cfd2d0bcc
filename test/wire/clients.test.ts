import AnthropicSdk from "@anthropic-ai/sdk"
import { expect, it } from "@effect/vitest"
import { Effect, Schema, Stream } from "effect"
import { Batch, Tool, Toolkit } from "effect-toolcall"
import OpenAI from "openai"
import { SECRET, silent } from "../support/core.ts"
import { violations } from "../support/provider-rules.ts"
import { bodyOf, eventsOf, formats, toSse, wires } from "../support/replies.ts"
import { serve } from "../support/server.ts"

const toolkit = Toolkit.make(
  Tool.make("stock.count", {
    description: "",
    input: Schema.Struct({ sku: Schema.String }),
    run: ({ sku }) => Effect.succeed({ sku, left: 3 })
  }),
  Tool.make("bug", { description: "", run: () => Effect.die(new Error(SECRET)) })
)

it.scopedLive.each(formats.flatMap((format) => [false, true].map((stream) => ({ format, stream }))))(
  "three turns through the official client are accepted by a strict server: $format, stream $stream",
  ({ format, stream }) =>
    Effect.gen(function* () {
      const requests: Array<any> = []
      const baseURL = yield* serve((body, response) => {
        const problems = violations(format, body.messages ?? body.input)
        if (problems.length > 0)
          return response.writeHead(400).end(JSON.stringify({ error: { message: problems.join() } }))
        const name = body.tools[0].name ?? body.tools[0].function.name
        const calls = [
          { id: "c0", name, arguments: '{"sku":"k1"}' },
          { id: "c0", name: "bug", arguments: "{}" },
          { id: "f.x:1", name: "no such", arguments: "{}" }
        ]
        const turn = requests.push(body) < 3 ? { reasoning: "hm", calls } : { text: "Done." }
        response.writeHead(200, { "content-type": stream ? "text/event-stream" : "application/json" })
        return response.end(stream ? toSse(eventsOf(format, turn)) : JSON.stringify(bodyOf(format, turn)))
      })
      const settings = { baseURL, apiKey: "test", maxRetries: 0 }
      const wire = wires[format]
      const history: Array<any> = [{ role: "user", content: "Count." }]
      const request: any = { model: "scripted", stream, tools: wire.tools(toolkit) }
      const send = (): Promise<any> =>
        format === "anthropic"
          ? new AnthropicSdk(settings).messages.create({ ...request, max_tokens: 9, messages: history })
          : format === "openai-chat"
            ? new OpenAI(settings).chat.completions.create({ ...request, messages: history })
            : new OpenAI(settings).responses.create({ ...request, input: history })

      let text = ""
      for (let turn = 0; turn < 3; turn++) {
        const response = yield* Effect.promise(send)
        const reply = yield* stream
          ? wire.parseStream(Stream.fromAsyncIterable(response, String))
          : wire.parse(response)
        history.push(...wire.messages(reply, yield* silent(Batch.settle(toolkit, reply.calls)), { history }))
        text = reply.text
      }
      expect(text).toBe("Done.")
      const last = JSON.stringify(requests[2])
      expect(last.split('\\"left\\":3')).toHaveLength(3)
      expect(last).not.toContain(SECRET)
    })
)

it.scopedLive("the clients' own stream helpers, which edit what they hand over, give the same reply", () =>
  Effect.gen(function* () {
    const turn = { text: "Hi", calls: [{ id: "a", name: "f", arguments: '{"n":12}' }] }
    const baseURL = yield* serve((body, response) =>
      response
        .writeHead(200, { "content-type": "text/event-stream" })
        .end(toSse(eventsOf(body.input ? "openai-responses" : "anthropic", turn)))
    )
    const events = new AnthropicSdk({ baseURL, apiKey: "test" }).messages.stream({
      model: "m",
      max_tokens: 9,
      messages: []
    })
    const late = Stream.unwrap(
      Effect.map(Stream.runCollect(Stream.fromAsyncIterable(events, String)), Stream.fromChunk)
    )
    expect(yield* wires.anthropic.parseStream(late)).toMatchObject(turn)
    const body = yield* Effect.promise(() =>
      new OpenAI({ baseURL, apiKey: "test" }).responses.stream({ input: "Hi" }).finalResponse()
    )
    expect(JSON.stringify(body)).toContain("parsed_arguments")
    expect(
      JSON.stringify(wires["openai-responses"].messages(yield* wires["openai-responses"].parse(body), []))
    ).not.toContain("parsed")
  })
)
