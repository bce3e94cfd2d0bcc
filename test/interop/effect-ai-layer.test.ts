import { inspect } from "node:util"
import { AiError, type LanguageModel } from "@effect/ai"
import { describe, expect, it } from "@effect/vitest"
import { Deferred, Effect, Fiber, Layer } from "effect"
import { Tool, Toolkit } from "effect-toolcall"
import { Agent, type Message, Model } from "effect-toolcall/agent"
import { EffectAi } from "effect-toolcall/effect-ai"
import { bank } from "../support/bank.ts"
import { SECRET, silent, within } from "../support/core.ts"
import { type Answer, failing } from "../support/provider.ts"
import { eventsOf } from "../support/replies.ts"
import { asks, finish, KEY, openAi, openAiAt, outputsOf, scripted, sseOf } from "./effect-ai.support.ts"

const using = (model: { layer: Layer.Layer<LanguageModel.LanguageModel> }, options?: EffectAi.LayerOptions) =>
  Effect.provide(Layer.provide(EffectAi.layer(options), model.layer))

const shop = () => {
  const { bug, effects, pay } = bank()
  return { effects, toolkit: Toolkit.make(pay, bug) }
}
const pays = (id: string, args: string, name = "pay") => ({ id, name, arguments: args })
const json = { "content-type": "application/json", "retry-after-ms": "1" }

const generate = (request: Partial<Model.Request> = {}) =>
  Effect.flatMap(Model, (model) =>
    model.generate({
      messages: [{ role: "user", content: "Go" }],
      toolkit: shop().toolkit,
      toolChoice: "auto",
      ...request
    })
  )

describe.each([false, true])("with @effect/ai-openai (stream: %s)", (stream) => {
  const onEvent = stream ? () => {} : undefined

  it.scopedLive("the agent repairs, runs a repeated id once, hides a defect and sends reasoning back", () =>
    Effect.gen(function* () {
      const { effects, toolkit } = shop()
      const calls = [pays("a", '{"n":"5"}'), pays("a", '{"n":"5"}'), pays("b", "{}", "bug"), pays("c", '{"n":"x"}')]
      const server = yield* openAi({ reasoning: "signed", text: "Paying.", calls }, { text: "Done." })
      const done = yield* Agent.run({ toolkit, system: "Be brief.", prompt: "Go", onEvent }).pipe(using(server), silent)
      expect([done.text, effects]).toEqual(["Done.", ["pay 5"]])
      expect(done.usage).toEqual({ inputTokens: 22, outputTokens: 14, cachedInputTokens: 6, reasoningTokens: 4 })
      expect(JSON.parse(JSON.stringify(done.messages))).toStrictEqual(done.messages)
      const second = server.requests[1]
      expect(second.input.slice(0, 5)).toMatchObject([
        { role: "system", content: "Be brief." },
        { role: "user" },
        // Without a stream, the provider's package keeps the encrypted content only if there is a summary.
        { type: "reasoning", id: "rs_1", ...(stream ? { encrypted_content: "signed" } : {}) },
        { role: "assistant", id: "msg_1", content: [{ text: "Paying." }] },
        { type: "function_call", id: "fc_0", call_id: "a", arguments: '{"n":"5"}' }
      ])
      expect(outputsOf(second)).toEqual([
        "5",
        "5",
        expect.stringContaining("failed unexpectedly"),
        expect.stringContaining("invalid arguments")
      ])
      expect(JSON.stringify(second)).not.toContain(SECRET)
    })
  )

  it.scopedLive("after bad JSON nothing runs, and the model is told and tries again", () =>
    Effect.gen(function* () {
      const { effects, toolkit } = shop()
      const server = yield* openAi(
        { calls: [pays("a", '{"n":1}'), pays("b", '{"n":2,}')] },
        { calls: [pays("a", '{"n":1}'), pays("b", '{"n":2}')] },
        { text: "Done." }
      )
      yield* using(server)(Agent.run({ toolkit, prompt: "Go", onEvent }))
      expect(effects).toEqual(["pay 1", "pay 2"])
      expect(server.requests[1].input.map(({ role }: any) => role)).toEqual(["user", "user"])
      expect(server.requests[1].input[1].content[0].text).toMatch(/nothing ran.*not valid JSON[^]*\{"n":2,\}/)
    })
  )

  it.scopedLive("a model that repeats its bad JSON ends the run", () =>
    Effect.gen(function* () {
      const server = yield* openAi({ calls: [pays("a", "{")] })
      const error = yield* Effect.flip(using(server)(Agent.run({ toolkit: shop().toolkit, prompt: "Go", onEvent })))
      expect([error, server.requests.length]).toMatchObject([
        { _tag: "ModelFailed", error: { _tag: "ModelBadRequest" } },
        3
      ])
    })
  )

  it.scopedLive.each(["pya", "constructor"])(
    "the model hears that %s is unknown; only a whole reply's other calls run",
    (name) =>
      Effect.gen(function* () {
        const { effects, toolkit } = shop()
        const server = yield* openAi({ calls: [pays("a", '{"n":1}'), pays("b", "{}", name)] }, { text: "Done." })
        const done = yield* using(server)(Agent.run({ toolkit, prompt: "Go", onEvent }))
        expect([done.text, effects]).toEqual(["Done.", stream ? [] : ["pay 1"]])
        expect(JSON.stringify(server.requests[1].input.at(-1))).toMatch(/no tool named.*Available tools: pay, bug/)
      })
  )

  const failures: Array<[tag: string, requests: number, answer: Answer]> = [
    ["ModelAuthenticationFailed", 1, failing(401, { message: `Wrong key ${KEY}.` }, json)],
    ["ModelAuthenticationFailed", 1, failing(403, `No entry for ${KEY}`, { "content-type": "text/plain" })],
    ["ModelRateLimited", 3, failing(429, { message: "Slow down." }, json)],
    ["ModelQuotaExhausted", 1, failing(429, { code: "insufficient_quota", message: "Pay up." }, json)],
    ["ModelContextTooLong", 1, failing(400, { code: "context_length_exceeded", message: "Too long." }, json)],
    ["ModelServerError", 3, failing(503, "")],
    ["ModelServerError", 1, failing(500, { message: "No." }, { ...json, "x-should-retry": "false" })]
  ]
  it.scopedLive.each(failures)(
    "an HTTP error becomes %s after %s requests, without the key",
    ([tag, requests, answer]) =>
      Effect.gen(function* () {
        const server = yield* openAi(answer)
        const error = yield* Effect.flip(using(server)(generate({ onDelta: onEvent })))
        expect([error._tag, server.requests.length]).toEqual([tag, requests])
        expect(inspect(error, { depth: null })).not.toContain(KEY)
      })
  )

  it.scopedLive("a dropped connection is a network error, and a bad URL is a configuration error", () =>
    Effect.gen(function* () {
      const server = yield* openAi((response) => response.destroy())
      const errors = yield* Effect.forEach([server, { layer: openAiAt("not a url") }], (model) =>
        Effect.flip(using(model, { maxRetries: 0 })(generate({ onDelta: onEvent })))
      )
      expect(errors.map(({ _tag }) => _tag)).toEqual(["ModelNetworkError", "ModelConfigError"])
      expect(inspect(errors, { depth: null })).not.toContain(KEY)
    })
  )

  it.scopedLive("an interrupt closes the request", () =>
    Effect.gen(function* () {
      const [arrived, closed] = [yield* Deferred.make<void>(), yield* Deferred.make<string>()]
      const server = yield* openAi((response) => {
        response.on("close", () => Deferred.unsafeDone(closed, Effect.succeed("closed")))
        Deferred.unsafeDone(arrived, Effect.void)
      })
      const fiber = yield* Effect.fork(using(server)(generate({ onDelta: onEvent })))
      yield* Effect.zipRight(arrived, Fiber.interrupt(fiber))
      expect(yield* closed).toBe("closed")
    })
  )
})

const streaming =
  (events: ReadonlyArray<unknown>): Answer =>
  (response) =>
    response.writeHead(200, { "content-type": "text/event-stream" }).end(sseOf(events))

it.scopedLive("a stream that breaks off is started again, and none of its calls runs", () =>
  Effect.gen(function* () {
    const { effects, toolkit } = shop()
    const broken = eventsOf("openai-responses", { text: "Pay", calls: [pays("a", '{"n":1}')] }).slice(0, -1)
    const server = yield* openAi(streaming(broken), { text: "Done." })
    const seen: Array<string> = []
    const onEvent = (event: Agent.Event) => seen.push("delta" in event ? event.delta : event._tag)
    yield* using(server)(Agent.run({ toolkit, prompt: "Go", onEvent }))
    expect([seen, effects]).toEqual([["Step", "Pay", "Restarted", "Don", "e."], []])
  })
)

it.scopedLive("an error inside a stream is classified, and loses what looks like a key", () =>
  Effect.gen(function* () {
    const server = yield* openAi(streaming([{ type: "error", code: "rate_limit_exceeded", message: `For ${SECRET}.` }]))
    const error = yield* Effect.flip(using(server, { maxRetries: 0 })(generate({ onDelta: () => {} })))
    expect(error).toMatchObject({ _tag: "ModelRateLimited", message: "The provider sent an error: For <redacted>." })
  })
)

it.scopedLive("a body that is no reply is invalid, and is not quoted", () =>
  Effect.gen(function* () {
    const server = yield* openAi((response) => response.writeHead(200, json).end(JSON.stringify({ id: [KEY] })))
    const error = yield* Effect.flip(using(server)(generate()))
    expect([error._tag, error.message]).toEqual([
      "InvalidReply",
      "The reply could not be read. OpenAiClient.createResponse: it does not match the schema at /id"
    ])
  })
)

it.scopedLive("an attachment reaches the provider after the results", () =>
  Effect.gen(function* () {
    const shot = Tool.make("shot", {
      description: "",
      run: (_, call) => call.attach({ mediaType: "image/png", data: "AQID" })
    })
    const server = yield* openAi({ calls: [pays("a", "{}", "shot")] }, { text: "Seen." })
    yield* using(server)(Agent.run({ toolkit: Toolkit.make(shot), prompt: "Go" }))
    expect(server.requests[1].input.at(-1)).toMatchObject({
      role: "user",
      content: [{ text: "Attached to the result of shot (a):" }, { image_url: "data:image/png;base64,AQID" }]
    })
  })
)

it.effect("a signature that comes in pieces is kept as JSON and sent back", () =>
  Effect.gen(function* () {
    const model = scripted([
      { type: "reasoning-start", id: "0", metadata: { acme: { type: "thinking", gone: undefined } } },
      { type: "reasoning-delta", id: "0", delta: "Hm." },
      { type: "reasoning-delta", id: "0", delta: "", metadata: { acme: { signature: "SIG" } } },
      { type: "reasoning-end", id: "0", metadata: { acme: { signature: undefined } } },
      { ...asks("pay", { n: 1 }), metadata: { acme: { thought: "T" } } },
      finish("tool-calls")
    ])
    const { toolkit } = shop()
    const events: Array<Agent.Event> = []
    const first = yield* using(model)(Agent.run({ toolkit, prompt: "Go", onEvent: (event) => events.push(event) }))
    expect(events[1]).toEqual({ _tag: "Reasoning", delta: "Hm.", step: 1 })
    const messages: Array<Message> = JSON.parse(JSON.stringify(first.messages))
    expect(messages[1]).toMatchObject({ native: { format: "effect-ai" } })
    yield* using(model)(Agent.run({ toolkit, messages, prompt: "Again" }))
    expect(model.requests[2]!.prompt.content[1]!.content).toMatchObject([
      { type: "reasoning", text: "Hm.", options: { acme: { type: "thinking", signature: "SIG" } } },
      { type: "tool-call", name: "pay", params: { n: 1 }, options: { acme: { thought: "T" } } }
    ])
  })
)

it.effect("a conversation from another model is sent without that model's native items", () =>
  Effect.gen(function* () {
    const model = scripted()
    const native = { format: "anthropic", items: [{ type: "thinking", signature: "SIG" }] }
    const messages: Array<Message> = [{ role: "assistant", content: "Hi.", calls: [pays("a.b", "{oops")], native }]
    yield* using(model)(Agent.run({ toolkit: shop().toolkit, messages }))
    const id = expect.stringMatching(/^\w{9}$/)
    expect(model.requests[0]!.prompt.content).toMatchObject([
      { content: [{ text: "Hi." }, { type: "tool-call", id, params: {} }] },
      { content: [{ type: "tool-result", id, isFailure: true }] }
    ])
  })
)

it.effect("a call that the reply ended inside is marked as cut off", () =>
  Effect.gen(function* () {
    const model = scripted(
      [asks("pay", { n: 1 }, "a"), asks("pay", { n: 2 }, "b"), finish("length")],
      [
        { type: "tool-params-start", id: "c", name: "pay" },
        { type: "tool-params-delta", id: "c", delta: '{"n":3' },
        finish("length")
      ]
    )
    const replies = yield* using(model)(Effect.all([generate(), generate({ onDelta: () => {} })]))
    expect(replies.flatMap(({ calls }) => calls)).toEqual([
      { id: "a", name: "pay", arguments: { n: 1 } },
      { id: "b", name: "pay", arguments: { n: 2 }, cutOff: true },
      { id: "c", name: "pay", arguments: '{"n":3', cutOff: true }
    ])
  })
)

it.effect("the tool choice is passed on, with a name as the provider knows it", () =>
  Effect.gen(function* () {
    const model = scripted()
    const toolkit = Toolkit.prefix(shop().toolkit, "shop.")
    for (const toolChoice of ["required", "none", { name: "shop.pay" }] as const)
      yield* using(model)(generate({ toolkit, toolChoice }))
    const alias = model.requests[0]!.tools[0]!.name
    expect(model.requests.map(({ toolChoice }) => toolChoice)).toEqual(["required", "none", { tool: alias }])
  })
)

it.effect("a silent model times out, and the other errors have their own classes", () =>
  Effect.gen(function* () {
    const where = { module: "Acme", method: "ask" }
    const damaged: Message = { role: "assistant", content: "", native: { format: "effect-ai", items: [{ type: "?" }] } }
    const model = scripted(Effect.never, new AiError.MalformedInput(where), new AiError.UnknownError(where), [
      finish("error")
    ])
    const errors = yield* Effect.forEach([{}, {}, {}, {}, { messages: [damaged] }], (request) =>
      Effect.flip(generate(request))
    ).pipe(using(model, { maxRetries: 0, timeout: "1 second" }), within("1 second"))
    expect(errors.map(({ _tag }) => _tag)).toEqual([
      "ModelTimeout",
      "ModelBadRequest",
      "ModelServerError",
      "ModelServerError",
      "ModelConfigError"
    ])
  })
)
