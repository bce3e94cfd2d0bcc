import { expect, it } from "@effect/vitest"
import { Effect, FastCheck as fc, Schema } from "effect"
import { Batch, Tool, Toolkit } from "effect-toolcall"
import { Model } from "effect-toolcall/agent"
import { Calls, checkToolkit, injectFaults, ScriptedModel } from "effect-toolcall/testing"
import { z } from "zod"
import { bank } from "../support/bank.ts"
import { call, kind, seeded, silent } from "../support/core.ts"

const description = ""
const toolkit = Toolkit.make(
  Tool.make("effect", {
    description,
    input: Schema.Struct({ at: Schema.Date, sku: Schema.String.pipe(Schema.pattern(/^k\d$/)) }),
    run: () => Effect.void
  }),
  Tool.make("zod", {
    description,
    input: z.object({ to: z.email(), n: z.int().min(3).max(9), tags: z.array(z.enum(["a", "b"])).optional() }),
    run: Effect.succeed
  }),
  Tool.make("none", { description, run: () => Effect.void })
)

it.effect("valid calls need no repair, and mangled ones are mended exactly or refused", () =>
  Effect.gen(function* () {
    const valid = yield* Batch.run(toolkit, fc.sample(Calls.valid(toolkit), seeded(100).fastCheck), { repair: false })
    expect(new Set(valid.map(({ toolName }) => toolName)).size).toBe(3)
    const calls = fc.sample(Calls.mangled(Toolkit.pick(toolkit, "zod")), seeded(200).fastCheck)
    const outcomes = yield* Batch.settle(toolkit, calls)
    expect(outcomes.map((outcome) => (outcome._tag === "Success" ? outcome.value : kind(outcome)))).toEqual(
      calls.map(({ mangling, original }) => (mangling === "cut off" ? "InvalidToolArgs" : original))
    )
  })
)

it("says so when a schema's valid values cannot be found", () => {
  const rare = Tool.make("rare", {
    description,
    input: z.object({ a: z.string().refine((a) => a === "open sesame") }),
    run: () => Effect.void
  })
  expect(() => Calls.valid(Toolkit.make(rare))).toThrow('"rare"')
})

it.live("checkToolkit passes typed failures, and shrinks each defect and bad output", () =>
  Effect.gen(function* () {
    const input = Schema.Struct({ n: Schema.Int.pipe(Schema.between(0, 1000)) })
    const broken = Toolkit.make(
      Tool.fromPromise("throws", { description, input, run: ({ n }) => (n > 40 ? JSON.parse("{") : n) }),
      Tool.make("divides", { description, input, run: ({ n }) => Effect.succeed(1 / Math.floor(n / 100)) })
    )
    yield* checkToolkit(Toolkit.merge(toolkit, Toolkit.make(bank().frozen)), { runs: 20 })
    const { findings, message } = yield* Effect.flip(checkToolkit(broken))
    expect(findings.map((finding) => [finding.call.arguments, finding.error._tag])).toEqual([
      ['{"n":41}', "ToolExecutionError"],
      ['{"n":0}', "InvalidToolOutput"]
    ])
    expect(message).toContain('throws({"n":41})')
  })
)

it.effect("injected faults repeat for a seed, and one kind comes after the effect", () =>
  Effect.gen(function* () {
    const calls = Array.from({ length: 40 }, (_, n) => call("pay", { n }))
    const run = (options: Parameters<typeof injectFaults>[1], { effects, pay } = bank()) =>
      Effect.map(silent(Batch.settle(injectFaults(Toolkit.make(pay), options), calls)), (outcomes) => ({
        kinds: outcomes.map(kind),
        effects
      }))
    const first = yield* run({ rate: 0.5 })
    expect([new Set(first.kinds).size, yield* run({ rate: 0.5 })]).toEqual([3, first])
    expect(yield* run({ rate: 1, faults: ["defect-after"] })).toMatchObject({
      kinds: calls.map(() => "ToolExecutionError"),
      effects: { length: 40 }
    })
  })
)

it.effect("a seed strikes the same calls in any order, and direct calls whose ids are random", () =>
  Effect.gen(function* () {
    const faulty = () => injectFaults(Toolkit.make(bank().pay), { rate: 0.5, seed: 4 })
    const calls = Array.from({ length: 40 }, (_, n) => call("pay", { n: n % 2 }))
    const forwards = (yield* silent(Batch.settle(faulty(), calls))).map(kind)
    const backwards = (yield* silent(Batch.settle(faulty(), calls.toReversed(), { concurrency: 1 }))).map(kind)
    expect([new Set(forwards).size, backwards.toReversed()]).toEqual([3, forwards])

    const directly = (numbers: Array<number>, [pay] = faulty().tools) =>
      silent(Effect.forEach(numbers, (n) => Effect.isSuccess(Effect.sandbox(Tool.call(pay!, { n })))))
    const numbers = calls.map((_, n) => n)
    expect((yield* directly(numbers.toReversed())).toReversed()).toEqual(yield* directly(numbers))
    expect(new Set(yield* directly(numbers.map(() => 1))).size).toBe(2)
  })
)

it.effect("the scripted model refuses an unanswered call and dropped reasoning", () =>
  Effect.gen(function* () {
    const ask = (...messages: Array<any>) =>
      Effect.flatMap(Model, (model) => model.generate({ messages, toolkit, toolChoice: "auto" }))
    const { calls, native } = yield* ask({ role: "user", content: "Go." })
    const result = { role: "tool", callId: calls[0]!.id, content: "" }
    expect((yield* Effect.flip(ask({ role: "assistant", calls, native }))).message).toContain("has no result")
    expect((yield* Effect.flip(ask({ role: "assistant", calls }, result))).message).toContain("was dropped")
    expect((yield* ask({ role: "assistant", calls, native }, result)).text).toBe("ok")
  }).pipe(Effect.provide(ScriptedModel.layer([{ reasoning: "hm", calls: [{ name: "none" }] }, "ok"])))
)
