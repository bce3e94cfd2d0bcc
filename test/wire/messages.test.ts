import { describe, expect, it } from "@effect/vitest"
import { Effect, FastCheck as fc, Schema, TestClock } from "effect"
import { Batch, Tool, Toolkit } from "effect-toolcall"
import { Anthropic, OpenAiChat, OpenAiResponses, type Reply } from "effect-toolcall/wire"
import { call, errorOf, seeded } from "../support/core.ts"
import { violations } from "../support/provider-rules.ts"
import { bodyOf, type Format, formats, type Turn, wires } from "../support/replies.ts"

const toolkit = Toolkit.make(
  Tool.make("echo", {
    description: "",
    input: Schema.Struct({ v: Schema.optional(Schema.Unknown) }),
    run: ({ v }) => Effect.succeed(v)
  }),
  Tool.make("hang", { description: "", run: () => Effect.never })
)
const echo = (id: string, args = "{}") => ({ id, name: "echo", arguments: args })
const parsed = (format: Format, turn: Turn) => wires[format].parse(bodyOf(format, turn))
const answered = (format: Format, reply: Reply, options?: OpenAiChat.ChatMessageOptions) =>
  Effect.map(Batch.settle(toolkit, reply.calls), (outcomes): Array<any> =>
    wires[format].messages(JSON.parse(JSON.stringify(reply)), outcomes, options)
  )

const anyText = fc.string({ unit: fc.constantFrom("a", ".", " ", "\ud83d", "é", '"'), maxLength: 90, size: "max" })

it.live.prop(
  "whatever a model writes, in any format, the messages are fit for any provider",
  [
    fc.constantFrom(...formats),
    fc.constantFrom(...formats),
    anyText,
    fc.array(
      fc.record({
        id: fc.oneof(fc.constantFrom("", "c0"), anyText),
        name: fc.oneof(fc.constant("echo"), anyText),
        arguments: fc.oneof(
          fc.constantFrom("", '{"v":""}', '{"v":[]}', '{"v":"Li', "7", "{v:1,}", '{"v":"\\ud83d"}'),
          anyText
        )
      }),
      { maxLength: 5 }
    )
  ],
  ([from, to, text, calls]) =>
    Effect.gen(function* () {
      const reply = yield* parsed(from, { text, calls, reasoning: "r" })
      const history = yield* answered(to, reply)
      expect(reply.calls).toHaveLength(calls.length)
      expect(violations(to, [...history, ...(yield* answered(to, reply, { history }))])).toEqual([])
    }),
  seeded(300)
)

it.scoped.each(formats)("an interrupted batch is answered in call order, and none reads as denied: %s", (format) =>
  Effect.gen(function* () {
    const reply = yield* parsed(format, {
      calls: [echo("A", '{"v":"real"}'), { ...echo("B"), name: "hang" }, echo("C")]
    })
    const batch = yield* Batch.start(toolkit, reply.calls, { concurrency: 1 })
    yield* TestClock.adjust("1 second")
    const messages = wires[format].messages(reply, yield* batch.interrupt)
    expect(violations(format, [...messages, { role: "user", content: "Stop." }])).toEqual([])
    expect(JSON.stringify(messages)).toMatch(/:"real".*may have had effects.*never started/)
  })
)

describe("arguments in the history", () => {
  it.effect("are byte for byte what the model wrote, or {} with the text in the error", () =>
    Effect.gen(function* () {
      const exact = '{ "v" : 9007199254740993 }'
      const [assistant, , broken] = yield* answered(
        "openai-chat",
        yield* parsed("openai-chat", { calls: [echo("a", exact), echo("b", '{"city":"Li')] })
      )
      expect(assistant.tool_calls.map((each: any) => each.function.arguments)).toEqual([exact, "{}"])
      expect(broken.content).toContain('{"city":"Li')
    })
  )

  it.effect("keep the digits of a long integer in an Anthropic body given as text", () =>
    Effect.gen(function* () {
      const text = JSON.stringify(
        bodyOf("anthropic", { text: '"9007199254740993', calls: [echo("a", '{"v":1}')] })
      ).replace('"v":1', '"v":9007199254740993')
      const reply = yield* Anthropic.parse(text)
      expect([reply.text, reply.calls[0]!.arguments]).toEqual(['"9007199254740993', '{"v":9007199254740993}'])
      expect(JSON.stringify(yield* answered("anthropic", reply))).toContain('"input":{"v":"9007199254740993"}')
    })
  )

  it.effect("of a call that hit Anthropic's token limit do not run, though the API closed them", () =>
    Effect.gen(function* () {
      const reply = yield* Anthropic.parse({
        ...bodyOf("anthropic", { calls: [echo("a"), echo("b", '{"v":1}')] }),
        stop_reason: "max_tokens"
      })
      const [first, second] = yield* Batch.settle(toolkit, reply.calls)
      expect([reply.finishReason, first!._tag, errorOf(second).reason]).toEqual(["length", "Success", "CutOff"])
    })
  )
})

describe("ids and names", () => {
  const ids = ["fn.tide:0", "fn.tide|0", "x".repeat(70), "abcDEF123"]
  const sent = (format: Format, options?: OpenAiChat.ChatMessageOptions) =>
    Effect.flatMap(parsed("openai-chat", { calls: ids.map((id) => echo(id)) }), (reply) =>
      answered(format, reply, options)
    ).pipe(
      Effect.map((messages) =>
        [...JSON.stringify(messages).matchAll(/"tool_(?:call|use)_id":"(.*?)"/g)].map(([, id], i) =>
          id === ids[i] ? "kept" : id
        )
      )
    )
  const made = expect.stringMatching(/^[a-zA-Z0-9]{9}$/)

  it.effect("an id is replaced only where it is illegal, and in the same way each time", () =>
    Effect.gen(function* () {
      expect(yield* sent("openai-chat")).toEqual(["kept", "kept", made, "kept"])
      expect(yield* sent("openai-chat", { ids: "mistral" })).toEqual([made, made, made, "kept"])
      expect(yield* sent("anthropic")).toEqual(yield* sent("openai-chat", { ids: "mistral" }))
    })
  )

  it.effect("a forbidden name gets a distinct, stable alias that dispatch maps back", () =>
    Effect.gen(function* () {
      const names = ["stock.count", "stock_count", "stock:count", `${"p".repeat(68)}_a`, `${"p".repeat(68)}_b`]
      const kit = Toolkit.make(
        ...names.map((name) => Tool.make(name, { description: "", run: () => Effect.succeed(name) }))
      )
      const aliases = Anthropic.tools(kit).map(({ name }) => name)
      expect(aliases.filter((alias) => /^[\w-]{1,64}$/.test(alias))).toHaveLength(5)
      expect(aliases.slice(0, 2)).toEqual(["stock_count_CBno4o", "stock_count"])
      expect(
        (yield* Batch.run(
          kit,
          aliases.map((alias) => call(alias))
        )).map(({ toolName, value }) => [toolName, value])
      ).toEqual(names.map((name) => [name, name]))
    })
  )

  it.effect("a call without an outcome is answered, and an outcome without a call is refused", () =>
    Effect.gen(function* () {
      const reply = yield* parsed("openai-chat", { calls: [echo("a")] })
      expect(OpenAiChat.messages(reply, [])[1]).toMatchObject({
        tool_call_id: "a",
        content: expect.stringContaining("no result")
      })
      expect(() => OpenAiChat.messages(reply, [{ _tag: "Success", callId: "z", text: "", media: [] }])).toThrow(
        '"z" answers no call'
      )
    })
  )
})

describe("reasoning", () => {
  const turn = { reasoning: "r", calls: [echo("a")] }

  it.effect("Chat: goes back with signatures, and without fields that only responses have", () =>
    Effect.gen(function* () {
      const body = bodyOf("openai-chat", turn)
      const extra_content = { vertex: { thought_signature: "S1" } }
      Object.assign(body.choices[0].message, {
        extra_content,
        function_call: { name: "", arguments: "" }
      }).tool_calls[0].extra_content = extra_content
      expect((yield* answered("openai-chat", yield* OpenAiChat.parse(body)))[0]).toEqual({
        role: "assistant",
        content: null,
        reasoning_content: "r",
        extra_content,
        tool_calls: [{ id: "a", type: "function", function: { name: "echo", arguments: "{}" }, extra_content }]
      })
    })
  )

  it.effect("Responses: goes back with its call, or neither keeps its id", () =>
    Effect.gen(function* () {
      const body = bodyOf("openai-responses", turn)
      const replay = (output: Array<unknown>) =>
        Effect.flatMap(OpenAiResponses.parse({ ...body, output }), (reply) => answered("openai-responses", reply))
      const [reasoning, item] = body.output
      expect(yield* replay([reasoning, item])).toMatchObject([
        reasoning,
        { id: "fc_0" },
        { type: "function_call_output" }
      ])
      expect((yield* replay([{ ...reasoning, encrypted_content: null }, item])).map(({ id }) => id)).toEqual([
        undefined,
        undefined
      ])
      expect(yield* replay([reasoning])).toEqual([])
    })
  )

  it.effect("Anthropic: goes back exactly, even when empty or redacted, unless the reply was refused", () =>
    Effect.gen(function* () {
      const body = bodyOf("anthropic", turn)
      body.content.unshift({ type: "thinking", thinking: "", signature: "S" }, { type: "redacted_thinking", data: "D" })
      expect((yield* answered("anthropic", yield* Anthropic.parse(body)))[0].content).toEqual(body.content)
      const refused = yield* Anthropic.parse({ ...body, stop_reason: "refusal" })
      expect([refused.finishReason, refused.calls, Anthropic.messages(refused, [])]).toEqual(["content_filter", [], []])
    })
  )
})

it.effect("Responses: a custom call gets a custom output, and a program's call is answered to it", () =>
  Effect.gen(function* () {
    const caller = { type: "program", caller_id: "p" }
    const output = [
      { type: "custom_tool_call", call_id: "a", name: "sql", input: "SELECT 1" },
      { type: "function_call", call_id: "b", name: "echo", arguments: "{}", status: "in_progress", caller }
    ]
    expect(
      yield* answered("openai-responses", yield* OpenAiResponses.parse({ status: "completed", output }))
    ).toMatchObject([
      output[0],
      { caller },
      { type: "custom_tool_call_output", call_id: "a" },
      { type: "function_call_output", output: "(no output)", caller }
    ])
  })
)

it.effect("attachments go where each provider takes them, and a type that it refuses becomes a note", () =>
  Effect.gen(function* () {
    const media = ["image/png", "application/pdf", "text/csv", "audio/wav"].map((mediaType) => ({
      mediaType,
      data: btoa("a,b")
    }))
    const reply = yield* parsed("openai-chat", { calls: [echo("a"), echo("b")] })
    const results = [
      { _tag: "Success", callId: "a", text: "ok", media },
      { _tag: "Failure", callId: "b", text: "no", media: media.slice(0, 1) }
    ] as const
    const [chat, responses, anthropic] = formats.map((format): Array<any> => wires[format].messages(reply, results))
    const types = (parts: Array<any>) => parts.map(({ type }) => type).join(" ")
    expect(types(chat![3].content)).toBe("text image_url file text text text image_url")
    expect(chat![3].content[1].image_url.url).toBe("data:image/png;base64,YSxi")
    expect(types(responses![2].output)).toBe("input_text input_image input_file input_text input_text")
    expect(types(anthropic![1].content)).toBe("tool_result tool_result text image")
    expect(anthropic![1].content[0].content.slice(3).map(({ text }: any) => text)).toEqual([
      "Attachment (text/csv):\na,b",
      "[Attachment (audio/wav) was not sent: the provider does not take this type.]"
    ])
  })
)

it.effect.each(formats)("a body that is not a reply is a typed error that names the cause: %s", (format) =>
  Effect.gen(function* () {
    const failure = (body: unknown) =>
      Effect.map(Effect.flip(wires[format].parse(body)), (error) => `${error._tag}: ${error.message}`)
    expect(yield* failure(null)).toMatch(/^InvalidReply: .*got null/)
    expect(yield* failure("<html>502</html>")).toMatch(/^InvalidReply: .*HTML/)
    expect(yield* failure({ model: "m", messages: [] })).toMatch(/^InvalidReply: .*"model", "messages"/)
    expect(yield* failure(bodyOf(format === "anthropic" ? "openai-chat" : "anthropic", {}))).toMatch(
      /looks like input for \w+\.parse\./
    )
    expect(yield* failure([{ error: { code: 429, message: "Slow down" } }])).toBe(
      "ProviderError: The provider sent an error (429): Slow down"
    )
  })
)
