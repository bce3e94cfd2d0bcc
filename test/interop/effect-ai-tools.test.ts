import { Chat, LanguageModel, type Prompt } from "@effect/ai"
import { describe, expect, it } from "@effect/vitest"
import { Deferred, Effect, Exit, Fiber, Layer, Ref, Schema, Stream } from "effect"
import { Approver, type Outcome, Tool, Toolkit } from "effect-toolcall"
import { EffectAi } from "effect-toolcall/effect-ai"
import { bank, Frozen } from "../support/bank.ts"
import { errorOf, kind, SECRET, silent, within } from "../support/core.ts"
import { asks, finish, openAi, outputsOf, scripted } from "./effect-ai.support.ts"

const approveOne = Approver.each(({ arguments: args }) =>
  Effect.succeed(Object(args).n === 1 ? { _tag: "Approve" } : { _tag: "Deny", reason: "Not that one." })
)
const using = (model: { layer: Layer.Layer<LanguageModel.LanguageModel> }) =>
  Effect.provide(Layer.merge(model.layer, approveOne))

type Result = { name: string; isFailure: boolean; result: Outcome.Outcome; encodedResult: unknown }
const resultsIn = (parts: Iterable<any>): Array<Result> => [...parts].filter(({ type }) => type === "tool-result")
const partTypes = (history: Prompt.Prompt) =>
  history.content.flatMap(({ content }) => (typeof content === "string" ? [] : content.map(({ type }) => type)))

const routes: Record<string, (options: any) => Effect.Effect<Iterable<any>, any, any>> = {
  generateText: (options) => Effect.map(LanguageModel.generateText(options), ({ content }) => content),
  streamText: (options) => Stream.runCollect(LanguageModel.streamText(options)),
  "Chat.generateText": (options) =>
    Effect.flatMap(Chat.empty, (chat) => Effect.map(chat.generateText(options), ({ content }) => content)),
  "Chat.streamText": (options) => Effect.flatMap(Chat.empty, (chat) => Stream.runCollect(chat.streamText(options)))
}

/** A tool that says when it has started and when it has been cleaned up, and never ends. */
const hanging = Effect.map(Deferred.make<void>(), (started) => {
  const log: Array<string> = []
  const run = () =>
    Effect.zipRight(Deferred.succeed(started, undefined), Effect.never).pipe(
      Effect.onInterrupt(() => Effect.sync(() => log.push("cleaned up")))
    )
  return { log, started, hang: Tool.make("hang", { description: "", run }) }
})

describe.each(Object.entries(routes))("%s", (_, route) => {
  const turn = (toolkit: unknown, ...calls: Array<ReturnType<typeof asks>>) =>
    route({ prompt: "Go", toolkit, concurrency: "unbounded" }).pipe(
      Effect.map(resultsIn),
      using(scripted([...calls, finish("tool-calls")])),
      silent
    ) as Effect.Effect<Array<Result>, any>

  it.effect("keeps the turn through a failure, a defect, bad arguments and a timeout", () =>
    Effect.gen(function* () {
      const { effects, toolkit } = bank(60_000)
      const calls = [
        asks("frozen"),
        asks("bug"),
        asks("pay", { n: "x" }),
        asks("slow", { n: 1 }),
        asks("pay", { n: "5" })
      ]
      const results = yield* within("10 seconds")(turn(EffectAi.tools(toolkit), ...calls))
      expect(results.map(({ isFailure, result }) => [kind(result), isFailure])).toEqual([
        ["ToolExecutionError", true],
        ["ToolExecutionError", true],
        ["InvalidToolArgs", true],
        ["ToolTimeout", true],
        ["Success", false]
      ])
      const texts = results.map(({ encodedResult }) => encodedResult)
      expect(texts).toEqual(results.map(({ result }) => result.text))
      expect(texts.join()).not.toContain(SECRET)
      expect(errorOf(results[0]!.result).reason).toBeInstanceOf(Frozen)
      expect(errorOf(results[1]!.result).message).toContain(SECRET)
      expect(effects.toSorted()).toEqual(["pay 5", "slow 1"])
    })
  )

  it.effect("runs only what the approver allows", () =>
    Effect.gen(function* () {
      const { effects, toolkit } = bank()
      const results = yield* turn(EffectAi.tools(toolkit), asks("wipe", { n: 1 }, "a"), asks("wipe", { n: 2 }, "b"))
      expect(results.map(({ encodedResult }) => encodedResult)).toEqual([
        "1",
        "Denied: the call did not run, so nothing happened. Not that one."
      ])
      expect(effects).toEqual(["wipe 1"])
    })
  )

  it.effect("stops a running call when interrupted, and still reports each outcome", () =>
    Effect.gen(function* () {
      const { hang, log, started } = yield* hanging
      const toolkit = EffectAi.tools(Toolkit.make(bank().pay, hang), {
        concurrency: 1,
        onOutcome: (outcome) => log.push(`${outcome.toolName} ${outcome._tag}`)
      })
      const fiber = yield* Effect.fork(turn(toolkit, asks("pay", { n: 1 }), asks("hang")))
      yield* started
      expect(Exit.isInterrupted(yield* Fiber.interrupt(fiber))).toBe(true)
      expect(log).toEqual(["pay Success", "cleaned up", "hang Interrupted"])
    })
  )
})

const generate = <K extends Toolkit.Toolkit>(
  toolkit: K,
  calls: Array<ReturnType<typeof asks>>,
  options?: EffectAi.ToolsOptions<K>
) =>
  routes["generateText"]!({ prompt: "Go", toolkit: EffectAi.tools(toolkit, options) }).pipe(
    Effect.map(resultsIn),
    using(scripted(calls)),
    silent
  ) as Effect.Effect<Array<Result>, any>

it.effect("an exclusive tool runs alone, however many requests share the toolkit", () =>
  Effect.gen(function* () {
    const log: Array<string> = []
    const run = () =>
      Effect.suspend(() => {
        log.push("in")
        return Effect.sleep(5)
      }).pipe(Effect.map(() => void log.push("out")))
    const toolkit = EffectAi.tools(Toolkit.make(Tool.exclusive(Tool.make("alone", { description: "", run }))))
    const request = LanguageModel.generateText({ prompt: "Go", toolkit })
    yield* Effect.all([request, request], { concurrency: 2 }).pipe(
      using(scripted([asks("alone")], [asks("alone")])),
      within("1 second")
    )
    expect(log).toEqual(["in", "out", "in", "out"])
  })
)

it.effect("a handler that interrupts itself, or an onOutcome that throws, costs no other call", () =>
  Effect.gen(function* () {
    const toolkit = Toolkit.make(Tool.make("quit", { description: "", run: () => Effect.interrupt }), bank().look)
    const results = yield* generate(toolkit, [asks("quit"), asks("look")], {
      onOutcome: () => {
        throw new Error("broken observer")
      }
    })
    expect(results.map(({ isFailure, result }) => [result._tag, isFailure])).toEqual([
      ["Interrupted", true],
      ["Success", false]
    ])
  })
)

it.effect("mends double-encoded arguments only when repair is on", () =>
  Effect.gen(function* () {
    const calls = [asks("pay", '{"n":1}')]
    const results = [
      ...(yield* generate(bank().toolkit, calls)),
      ...(yield* generate(bank().toolkit, calls, { repair: false }))
    ]
    expect(results.map(({ result }) => kind(result))).toEqual(["Success", "InvalidToolArgs"])
  })
)

it.effect("offers a name that providers refuse under its alias", () =>
  Effect.gen(function* () {
    const toolkit = Toolkit.prefix(Toolkit.make(bank().look), "bank.")
    const [alias] = Object.keys(EffectAi.tools(toolkit).tools)
    expect(alias).toMatch(/^bank_look_\w{6}$/)
    expect(yield* generate(toolkit, [asks(alias!)])).toMatchObject([{ name: alias, result: { toolName: "bank.look" } }])
  })
)

describe("what @effect/ai does not let the adapter keep", () => {
  it.effect.each(["refund", "constructor", "PAY"])(
    "the unknown name %s fails the turn, and no later call runs",
    (name) =>
      Effect.gen(function* () {
        const { effects, toolkit } = bank()
        const seen: Array<string> = []
        const calls = [asks("pay", { n: 1 }), asks(name, { n: 2 }), asks("pay", { n: 3 }, "last")]
        const error = yield* Effect.flip(generate(toolkit, calls, { onOutcome: ({ text }) => seen.push(text) }))
        expect(error).toMatchObject({ _tag: "MalformedOutput", cause: { _tag: "ToolNotFound", toolName: name } })
        expect([effects, seen]).toEqual([["pay 1"], ["1"]])
      })
  )

  it.effect("a repeated id runs again", () =>
    Effect.gen(function* () {
      const { effects, toolkit } = bank()
      yield* generate(toolkit, [asks("pay", { n: 1 }), asks("pay", { n: 1 })])
      expect(effects).toEqual(["pay 1", "pay 1"])
    })
  )

  it.effect("an interrupted Chat forgets the turn, or keeps a streamed call without its result", () =>
    Effect.gen(function* () {
      const after = (stream: boolean) =>
        Effect.gen(function* () {
          const [{ hang, started }, chat] = [yield* hanging, yield* Chat.empty]
          const options = { prompt: "Go", toolkit: EffectAi.tools(Toolkit.make(hang)) }
          const seen = yield* Deferred.make<void>()
          const fiber = yield* Effect.fork(
            stream
              ? Stream.runForEach(chat.streamText(options), () => Deferred.succeed(seen, undefined))
              : Effect.asVoid(chat.generateText(options))
          )
          yield* stream ? Effect.zipRight(started, seen) : started
          yield* Fiber.interrupt(fiber)
          return partTypes(yield* Ref.get(chat.history))
        }).pipe(using(scripted([asks("hang")])))
      expect([yield* after(false), yield* after(true)]).toEqual([[], ["text", "tool-call"]])
    })
  )
})

describe("with @effect/ai-openai", () => {
  const double = Tool.make("double", {
    description: "Doubles.",
    input: Schema.Struct({ n: Schema.BigInt, note: Schema.optional(Schema.String) }),
    output: Schema.BigInt,
    run: ({ n }) => Effect.succeed(2n * n)
  })
  const toolkit = Toolkit.make(double, bank().bug)

  it.scopedLive.each([false, true])(
    "a Chat sends back the model's own arguments and only safe text (stream: %s)",
    (stream) =>
      Effect.gen(function* () {
        const calls = [
          { id: "a", name: "double", arguments: '{"n":"21","note":null}' },
          { id: "b", name: "bug", arguments: "{}" }
        ]
        const server = yield* openAi({ calls }, { text: "Done." })
        const chat = yield* Chat.empty
        for (const prompt of ["Go", []]) {
          const options = { prompt, toolkit: EffectAi.tools(toolkit) }
          const request = stream ? Stream.runDrain(chat.streamText(options)) : Effect.asVoid(chat.generateText(options))
          yield* request.pipe(using(server), silent)
        }
        const second = server.requests[1]
        expect(second.input[1]).toMatchObject({ call_id: "a", arguments: calls[0]!.arguments })
        expect(outputsOf(second)).toEqual(["42", expect.stringContaining("failed unexpectedly")])
        expect(JSON.stringify(second) + (yield* chat.exportJson)).not.toContain(SECRET)
      })
  )

  it.scopedLive("schemas are written for the strict mode that it asks for, unless that is turned off", () =>
    Effect.gen(function* () {
      const server = yield* openAi({ text: "Hello." })
      for (const options of [{}, { strict: false }])
        yield* using(server)(LanguageModel.generateText({ prompt: "Go", toolkit: EffectAi.tools(toolkit, options) }))
      expect(server.requests.map(({ tools }) => tools[0])).toMatchObject([
        { description: "Doubles.", strict: true, parameters: { required: ["n", "note"], additionalProperties: false } },
        { parameters: { type: "object", required: ["n"] } }
      ])
    })
  )

  it.scopedLive("arguments that are not JSON fail the turn before any call runs", () =>
    Effect.gen(function* () {
      const { effects, toolkit: tools } = bank()
      const calls = ['{"n":1}', '{"n":2,}'].map((text, i) => ({ id: `c${i}`, name: "pay", arguments: text }))
      const request = LanguageModel.generateText({ prompt: "Go", toolkit: EffectAi.tools(tools) })
      const error = yield* Effect.flip(using(yield* openAi({ calls }))(request))
      expect([error._tag, effects]).toEqual(["MalformedOutput", []])
    })
  )
})
