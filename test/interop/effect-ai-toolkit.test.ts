import { Tool as AiTool, Toolkit as AiToolkit } from "@effect/ai"
import { OpenAiTool } from "@effect/ai-openai"
import { expect, it } from "@effect/vitest"
import { Context, Effect, Schema } from "effect"
import { Batch, Tool } from "effect-toolcall"
import { EffectAi } from "effect-toolcall/effect-ai"
import { Frozen } from "../support/bank.ts"
import { call, errorOf, kind, SECRET, silent, valueOf, within } from "../support/core.ts"

class Rate extends Context.Tag("Rate")<Rate, number>() {}

it.effect("decodes the input once, and encodes the result", () =>
  Effect.gen(function* () {
    let decodes = 0
    const counted = Schema.transform(Schema.BigInt, Schema.BigIntFromSelf, {
      decode: (n) => {
        decodes++
        return n
      },
      encode: (n) => n
    })
    const theirs = AiToolkit.make(AiTool.make("double", { parameters: { n: counted }, success: Schema.BigInt }))
    const toolkit = EffectAi.toolkit(theirs)
    const handlers = theirs.toLayer({ double: ({ n }) => Effect.succeed(2n * n) })
    const [outcome] = yield* Effect.provide(Batch.settle(toolkit, [call("double", '{"n":"21",}')]), handlers)
    expect([valueOf(outcome), outcome!.text, decodes]).toEqual([42n, "42", 1])
    expect(yield* Effect.provide(Tool.call(toolkit.tools[0]!, { n: 2n }), handlers)).toBe(4n)
    expect(decodes).toBe(1)
  })
)

it.effect("shows the model a declared failure in both modes, and hides a defect", () =>
  Effect.gen(function* () {
    const theirs = AiToolkit.make(
      AiTool.make("fails", { failure: Frozen }),
      AiTool.make("returns", { failure: Frozen, failureMode: "return" }),
      AiTool.make("throws"),
      AiTool.make("works")
    )
    const handlers = theirs.toLayer({
      fails: () => new Frozen(),
      returns: () => new Frozen(),
      throws: () => {
        throw new Error(SECRET)
      },
      works: () => Effect.void
    })
    const calls = Object.keys(theirs.tools).map((name) => call(name))
    const outcomes = yield* Batch.settle(EffectAi.toolkit(theirs), calls).pipe(Effect.provide(handlers), silent)
    expect(outcomes.map(({ text }) => text)).toEqual([
      'Error: {"_tag":"Frozen"}',
      'Error: {"_tag":"Frozen"}',
      expect.stringMatching(/^Error: the tool failed unexpectedly \(ref \w+\)\. It may[^:]*$/),
      "(no output)"
    ])
    expect(errorOf(outcomes[1]).reason).toBeInstanceOf(Frozen)
    expect(errorOf(outcomes[2]).message).toContain(SECRET)
  })
)

it.effect("gives the caller's services to handlers and to schemas", () =>
  Effect.gen(function* () {
    const scaled = Schema.transformOrFail(Schema.Number, Schema.Number, {
      decode: (n) => Effect.map(Rate, (rate) => n * rate),
      encode: Effect.succeed
    })
    const theirs = AiToolkit.make(
      AiTool.make("convert", { parameters: { n: scaled }, success: Schema.Number, dependencies: [Rate] })
    )
    const [outcome] = yield* Batch.settle(EffectAi.toolkit(theirs), [call("convert", { n: 2 })]).pipe(
      Effect.provide(theirs.toLayer({ convert: ({ n }) => Effect.map(Rate, (rate) => n + rate) })),
      Effect.provideService(Rate, 10)
    )
    expect(valueOf(outcome)).toBe(30)
  })
)

it("keeps descriptions, and the read-only and idempotent annotations", () => {
  const { tools } = EffectAi.toolkit(
    AiToolkit.make(
      AiTool.make("read", { description: "Reads." }).annotate(AiTool.Readonly, true),
      AiTool.make("put").annotate(AiTool.Idempotent, true),
      AiTool.make("pay").setParameters(Schema.Struct({ n: Schema.Int }).annotations({ description: "Pays." }))
    )
  )
  expect(tools.map((tool) => [tool.name, tool.description, tool.readOnly, tool.idempotent])).toEqual([
    ["read", "Reads.", true, true],
    ["put", "", false, true],
    ["pay", "Pays.", false, false]
  ])
})

it.effect("holds a handler that hangs to the timeout", () =>
  Effect.gen(function* () {
    const theirs = AiToolkit.make(AiTool.make("hang"))
    const outcomes = yield* Batch.settle(EffectAi.toolkit(theirs, { timeout: "1 second" }), [call("hang")]).pipe(
      Effect.provide(theirs.toLayer({ hang: () => Effect.never })),
      within("1 second")
    )
    expect(outcomes.map(kind)).toEqual(["ToolTimeout"])
  })
)

it.effect("tells the host how to provide a handler that is missing", () =>
  Effect.gen(function* () {
    const toolkit = EffectAi.toolkit(AiToolkit.make(AiTool.make("lost")))
    const [outcome] = yield* silent(Batch.settle(toolkit, [call("lost")]) as Effect.Effect<any>)
    expect(errorOf(outcome).message).toContain(`Tool "lost" has no handler. Provide its toolkit's toLayer.`)
  })
)

it("refuses a provider-defined tool by name", () => {
  expect(() => EffectAi.toolkit(AiToolkit.make(OpenAiTool.WebSearch({})))).toThrow(
    /"OpenAiWebSearch" is provider-defined/
  )
})
