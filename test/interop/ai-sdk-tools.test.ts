import { describe, expect, it } from "@effect/vitest"
import {
  convertToModelMessages,
  generateText,
  isStepCount,
  type ModelMessage,
  streamText,
  tool,
  ToolLoopAgent
} from "ai"
import { Context, Effect, Schema } from "effect"
import { Approver, type Outcome, Permission, Tool, Toolkit } from "effect-toolcall"
import { AiSdk } from "effect-toolcall/ai-sdk"
import { CodeMode, Sandbox } from "effect-toolcall/code-mode"
import { z } from "zod"
import { bank, Frozen } from "../support/bank.ts"
import { kind, SECRET, silent } from "../support/core.ts"
import { type Answer, failing } from "../support/provider.ts"
import { calling, png, resultsIn, sdkModel, stored, type Vendor } from "./ai-sdk-support.ts"

const loops = {
  generateText: async (options: any) => {
    const { responseMessages, steps } = await generateText(options)
    return { parts: steps.flatMap(({ content }): Array<any> => content), messages: responseMessages }
  },
  streamText: async (options: any) => {
    const errors: Array<unknown> = []
    const result = streamText({ ...options, onError: ({ error }) => void errors.push(error) })
    await result.consumeStream()
    if (errors.length > 0) throw errors[0]
    return {
      parts: (await result.steps).flatMap(({ content }): Array<any> => content),
      messages: await result.responseMessages
    }
  }
}

const opening: Array<ModelMessage> = [{ role: "user", content: "go" }]

const answering = (first: { parts: Array<any>; messages: Array<ModelMessage> }, approved = true): Array<ModelMessage> =>
  stored([
    ...opening,
    ...first.messages,
    {
      role: "tool",
      content: first.parts
        .filter(({ type }) => type === "tool-approval-request")
        .map(({ approvalId }) => ({ type: "tool-approval-response", approvalId, approved }))
    }
  ])

describe.each(["generateText", "streamText"] as const)("under %s", (loop) => {
  const setUp = <K extends Toolkit.Toolkit>(
    toolkit: K,
    answers: ReadonlyArray<Answer>,
    { vendor = "openai-chat", ...options }: AiSdk.ToolsOptions & { vendor?: Vendor } = {}
  ) =>
    Effect.gen(function* () {
      const outcomes: Array<Outcome.Outcome> = []
      const { model, requests } = yield* sdkModel(vendor, ...answers)
      const kit = yield* silent(AiSdk.tools(toolkit, { ...options, onOutcome: (each) => outcomes.push(each as any) }))
      const attempt = (changes: object = {}) =>
        Effect.tryPromise(() =>
          loops[loop]({ model, messages: opening, stopWhen: isStepCount(5), maxRetries: 0, ...kit, ...changes })
        )
      return { kit, outcomes, requests, run: attempt }
    })

  it.scopedLive("the model reads exactly each outcome's text, and the host keeps the typed error", () =>
    Effect.gen(function* () {
      const calls = calling(["pay", '{"n":1}'], ["frozen", "{}"], ["bug", "{}"], ["pay", '{"n":"x"}'], ["pya", "{}"])
      const { outcomes, requests, run } = yield* setUp(bank().toolkit, [calls])
      const { parts } = yield* run()
      const inOrder = outcomes.toSorted((a, b) => a.callId.localeCompare(b.callId))
      expect(inOrder.map(kind)).toEqual([
        "Success",
        "ToolExecutionError",
        "ToolExecutionError",
        "InvalidToolArgs",
        "ToolNotFound"
      ])
      expect(resultsIn(requests[1])).toEqual(inOrder.map(({ text }) => text))
      expect(JSON.stringify(requests)).not.toContain(SECRET)
      const { error } = parts.find((part) => part.type === "tool-error" && part.toolName === "frozen")
      expect(error.cause.reason).toBeInstanceOf(Frozen)
    })
  )

  it.scopedLive("broken JSON and a name in the wrong case are mended, and the outcome lists the repairs", () =>
    Effect.gen(function* () {
      const { effects, toolkit } = bank()
      const calls = calling(["pay", '{"n":1,}'], ["PAY", '{"n":"2"}'], ["pay", JSON.stringify('{"n":3}')])
      const { outcomes, requests, run } = yield* setUp(toolkit, [calls])
      yield* run()
      expect(effects).toEqual(["pay 1", "pay 2", "pay 3"])
      expect(outcomes.map(({ repairs }) => repairs[0]?.kind)).toEqual(["trailing-comma", "name-case", "double-encoded"])
      expect(requests[1].messages[1].tool_calls.map((call: any) => call.function)).toEqual(
        [1, 2, 3].map((n) => ({ name: "pay", arguments: `{"n":${n}}` }))
      )
    })
  )

  it.scopedLive("cut-off JSON is never run, and with repair off neither is a slip", () =>
    Effect.gen(function* () {
      const { effects, toolkit } = bank()
      const cut = yield* setUp(toolkit, [calling(["pay", '{"n":1'], ["look", "{"])])
      yield* cut.run()
      expect(cut.outcomes).toMatchObject([{ error: { reason: "CutOff" } }, { error: { reason: "CutOff" } }])
      expect(resultsIn(cut.requests[1])).toEqual(cut.outcomes.map(({ text }) => text))
      const strict = yield* setUp(toolkit, [calling(["pay", '{"n":1,}'], ["PAY", '{"n":1}'])], { repair: false })
      yield* strict.run()
      expect(strict.outcomes.map(kind).toSorted()).toEqual(["InvalidToolArgs", "ToolNotFound"])
      expect(effects).toEqual([])
    })
  )

  it.scopedLive("an integer that the SDK rounded is refused, and one that our parser read keeps its digits", () =>
    Effect.gen(function* () {
      const seen: Array<string> = []
      const find = Tool.fromPromise("find", {
        description: "",
        input: Schema.Struct({ id: Schema.String }),
        run: ({ id }) => seen.push(id)
      })
      const calls = calling(["find", '{"id":9007199254740993}'], ["find", '{"id":9007199254740993,}'])
      const { requests, run } = yield* setUp(Toolkit.make(find), [calls])
      yield* run()
      expect(seen).toEqual(["9007199254740993"])
      expect(resultsIn(requests[1])[0]).toContain("may have been rounded")
    })
  )

  it.scopedLive(
    "a tool gets its services and its decoded input, under an alias, and the model sees its own words",
    () =>
      Effect.gen(function* () {
        class Rate extends Context.Tag("Rate")<Rate, bigint>() {}
        const scale = Tool.make("fx.scale", {
          description: "",
          input: Schema.Struct({ n: Schema.BigInt }),
          output: Schema.BigInt,
          run: ({ n }) => Effect.map(Rate, (rate) => n * rate)
        })
        const provided = Effect.provideService(Rate, 3n)
        const [alias] = Object.keys((yield* provided(AiSdk.tools(Toolkit.make(scale)))).tools)
        const { requests, run } = yield* provided(setUp(Toolkit.make(scale), [calling([alias!, '{"n":"5"}'])]))
        yield* run()
        expect(alias).toMatch(/^fx_scale_\w+$/)
        expect(requests[1].messages[1].tool_calls[0].function.arguments).toBe('{"n":"5"}')
        expect(resultsIn(requests[1])).toEqual(["15"])
      })
  )

  it.scopedLive("an exclusive call runs alone, and a deadline ends a promise that ignores its signal", () =>
    Effect.gen(function* () {
      const log: Array<string> = []
      const step = (name: string) =>
        Tool.make(name, {
          description: "",
          run: () =>
            Effect.sync(() => log.push(`${name}(`)).pipe(
              Effect.zipRight(Effect.sleep(10)),
              Effect.tap(() => log.push(")"))
            )
        })
      const hang = Tool.fromPromise("hang", { description: "", timeout: 20, run: () => new Promise(() => {}) })
      const toolkit = Toolkit.make(Tool.exclusive(step("write")), step("read"), hang)
      const { outcomes, run } = yield* setUp(toolkit, [calling(["write", "{}"], ["read", "{}"], ["hang", "{}"])])
      yield* run()
      expect(log.join("")).toBe("write()read()")
      expect(outcomes.map(kind)).toContain("ToolTimeout")
    })
  )

  it.scopedLive("an abort stops the calls, runs their finalizers, and the host gets every outcome", () =>
    Effect.gen(function* () {
      const controller = new AbortController()
      const released = yield* Effect.makeLatch()
      const hang = Tool.make("hang", {
        description: "",
        run: () =>
          Effect.sleep(20).pipe(
            Effect.tap(() => controller.abort()),
            Effect.zipRight(Effect.never),
            Effect.ensuring(released.open)
          )
      })
      const { outcomes, run } = yield* setUp(Toolkit.make(bank().pay, hang), [
        calling(["pay", '{"n":1}'], ["hang", "{}"])
      ])
      yield* Effect.ignore(run({ abortSignal: controller.signal }))
      yield* released.await
      yield* Effect.promise(() => expect.poll(() => outcomes.length).toBe(2))
      expect(outcomes).toMatchObject([{ _tag: "Success" }, { _tag: "Interrupted", started: true }])
    })
  )

  it.scopedLive("the SDK's own tool timeout holds, and the model reads that the call was interrupted", () =>
    Effect.gen(function* () {
      const { requests, run } = yield* setUp(bank(60_000).toolkit, [calling(["slow", '{"n":1}'])])
      yield* run({ timeout: { toolMs: 50 } })
      expect(resultsIn(requests[1])).toEqual([expect.stringMatching(/^Interrupted: /)])
    })
  )

  it.scopedLive("a call repeated in a step runs once, and its id in a later step is a new call", () =>
    Effect.gen(function* () {
      const { effects, toolkit } = bank()
      const once = ["pay", '{"n":1}', "same"] as const
      const { outcomes, run } = yield* setUp(
        toolkit,
        [calling(once, once, ["pay", '{"n":2}', "same"]), calling(once)],
        { vendor: "anthropic" }
      )
      yield* run()
      expect(effects).toEqual(["pay 1", "pay 2", "pay 1"])
      expect(outcomes).toHaveLength(4)
    })
  )

  it.scopedLive("an approved call runs once, however often its resume is retried", () =>
    Effect.gen(function* () {
      const { effects, toolkit } = bank()
      const { requests, run } = yield* setUp(toolkit, [
        calling(["wipe", '{"n":"1",}']),
        failing(500, { message: "down" })
      ])
      const first = yield* run()
      expect(effects).toEqual([])
      yield* Effect.flip(run({ messages: answering(first) }))
      yield* run({ messages: answering(first) })
      expect(effects).toEqual(["wipe 1"])
      expect(resultsIn(requests[2])).toEqual(["1"])
    })
  )

  it.scopedLive("only true approves, and the text false does not", () =>
    Effect.gen(function* () {
      const { effects, toolkit } = bank()
      const { run } = yield* setUp(toolkit, [calling(["wipe", '{"n":1}'])])
      yield* Effect.ignore(run({ messages: answering(yield* run(), "false" as never) }))
      expect(effects).toEqual([])
    })
  )

  it.scopedLive("a call that the user refused does not run", () =>
    Effect.gen(function* () {
      const { effects, toolkit } = bank()
      const { requests, run } = yield* setUp(toolkit, [calling(["wipe", '{"n":1}'])])
      yield* run({ messages: answering(yield* run(), false) })
      expect([effects, resultsIn(requests[1]).length]).toEqual([[], 1])
    })
  )

  it.scopedLive.each([undefined, { wipe: "approved" }])(
    "with toolApproval set to %j, a call that needs approval is denied",
    (toolApproval) =>
      Effect.gen(function* () {
        const { effects, toolkit } = bank()
        const { outcomes, run } = yield* setUp(toolkit, [calling(["wipe", '{"n":1}'])]).pipe(
          Effect.provide(Approver.each(() => Effect.succeed({ _tag: "Approve" })))
        )
        yield* run({ toolApproval })
        expect([effects, outcomes.map(kind)]).toEqual([[], ["ToolDenied"]])
      })
  )

  it.scopedLive("an approval does not cover a later call with the same id", () =>
    Effect.gen(function* () {
      const { effects, toolkit } = bank()
      const wipe = calling(["wipe", '{"n":1}'])
      const { outcomes, run } = yield* setUp(toolkit, [wipe, wipe])
      yield* run({ messages: answering(yield* run()), toolApproval: undefined })
      expect([effects, outcomes.map(kind)]).toEqual([["wipe 1"], ["Success", "ToolDenied"]])
    })
  )

  it.scopedLive("when two different calls share an id, nothing runs but the call that the user was shown", () =>
    Effect.gen(function* () {
      const { effects, toolkit } = bank()
      const { run } = yield* setUp(toolkit, [calling(["wipe", '{"n":1}', "a"], ["wipe", '{"n":2}', "a"])], {
        vendor: "anthropic"
      })
      const first = yield* run()
      const shown = first.parts.filter(({ type }) => type === "tool-approval-request")
      expect(shown.map(({ toolCall }) => toolCall.input)).toEqual([{ n: 1 }])
      yield* run({ messages: answering(first) })
      // `generateText` keeps only the first call. `streamText` keeps both, so the approval is of neither.
      expect(effects).toEqual(loop === "generateText" ? ["wipe 1"] : [])
    })
  )

  it.scopedLive("rules judge the decoded input: one call runs, one is denied and one is asked about", () =>
    Effect.gen(function* () {
      const { effects, pay } = bank()
      const toolkit = Toolkit.make(pay).pipe(
        Permission.askUnlessReadOnly(
          Permission.allow(pay, { when: ({ n }) => n === 1 }),
          Permission.deny(pay, { when: ({ n }) => n === 2, reason: "Not two." })
        )
      )
      const { outcomes, run } = yield* setUp(toolkit, [
        calling(["pay", '{"n":"1"}'], ["pay", '{"n":"2"}'], ["pay", '{"n":3}'])
      ])
      const { parts } = yield* run()
      expect(effects).toEqual(["pay 1"])
      expect(outcomes.find(({ callId }) => callId === "c1")?.text).toMatch(/^Denied: .*Not two\.$/)
      expect(parts.filter(({ type }) => type === "tool-approval-request")).toMatchObject([
        { toolCall: { toolCallId: "c2" } }
      ])
    })
  )

  it.scopedLive(
    "a script's calls go to the Approver, are denied without one, and gain nothing from the script's approval",
    () =>
      Effect.gen(function* () {
        const { effects, wipe } = bank()
        const toolkit = Toolkit.make(Tool.requireApproval(CodeMode.tool(Toolkit.make(wipe))))
        const script = Effect.gen(function* () {
          const { requests, run } = yield* setUp(toolkit, [
            calling(["run_script", '{"code":"return await tools.wipe({n:1})"}'])
          ])
          yield* run({ messages: answering(yield* run()) })
          return resultsIn(requests[1])[0]
        })
        expect(yield* script).toContain("It needs approval, and none was given.")
        expect(effects).toEqual([])
        yield* Effect.provide(
          script,
          Approver.each(() => Effect.succeed({ _tag: "Approve" }))
        )
        expect(effects).toEqual(["wipe 1"])
      }).pipe(Effect.provide(Sandbox.layer()))
  )

  it.scopedLive("an external tool's call is handed over only if it is valid and no rule denies it", () =>
    Effect.gen(function* () {
      const pick = Tool.external("pick", { description: "", input: Schema.Struct({ n: Schema.Int }) })
      const toolkit = Toolkit.make(pick).pipe(
        Permission.allowAll(
          Permission.deny(pick, { when: ({ n }) => n === 2 }),
          Permission.ask(pick, { when: ({ n }) => n === 3 })
        )
      )
      const calls = calling(["pick", '{"n":"1"}'], ["pick", '{"n":2}'], ["pick", "{}"], ["pick", '{"n":3}'])
      const { kit, outcomes, run } = yield* setUp(toolkit, [calls])
      const { parts } = yield* run({ toolApproval: undefined })
      expect(kit.tools.pick.execute).toBeUndefined()
      expect(parts.filter((part) => part.type === "tool-call" && !part.invalid).map(({ input }) => input)).toEqual([
        { n: 1 },
        { n: 3 }
      ])
      expect(parts.filter(({ type }) => type === "tool-approval-request")).toHaveLength(1)
      expect(outcomes.map(kind).toSorted()).toEqual(["InvalidToolArgs", "ToolDenied"])
    })
  )

  it.scopedLive(
    "a tool that the step hides is not reached by repair, and the user's own tools keep their approval",
    () =>
      Effect.gen(function* () {
        const { effects, toolkit } = bank()
        const own = tool({ inputSchema: z.object({}), needsApproval: true, execute: () => effects.push("own") })
        const { kit, run } = yield* setUp(toolkit, [calling(["PAY", '{"n":1}'], ["own", "{}"])])
        const { parts } = yield* run({ tools: { ...kit.tools, own }, activeTools: ["look", "own"] })
        expect(effects).toEqual([])
        expect(parts.find(({ type }) => type === "tool-error").error).toMatch(/look, own/)
        expect(parts.filter(({ type }) => type === "tool-approval-request")).toHaveLength(1)
      })
  )

  it.scopedLive("an image reaches the model, also from a result that was stored as JSON", () =>
    Effect.gen(function* () {
      const shot = Tool.make("shot", {
        description: "",
        run: (_, call) => Effect.as(call.attach({ mediaType: "image/png", data: png }), "here")
      })
      const { kit, requests, run } = yield* setUp(Toolkit.make(shot), [calling(["shot", "{}"])], {
        vendor: "anthropic"
      })
      const { parts } = yield* run()
      const { output } = stored(parts.find(({ type }) => type === "tool-result"))
      const saved = { type: "tool-shot", toolCallId: "c0", state: "output-available", input: {}, output } as const
      const restored = yield* Effect.promise(() =>
        convertToModelMessages([{ role: "assistant", parts: [saved] }], { tools: kit.tools })
      )
      yield* run({ messages: stored([...opening, ...restored]) })
      for (const request of requests.slice(1))
        expect(request.messages[2].content[0].content).toMatchObject([
          { text: "here" },
          { type: "image", source: { data: png } }
        ])
      expect(requests).toHaveLength(3)
    })
  )
})

it.scopedLive("the SDK's agent takes the same options, and an onOutcome that throws changes nothing", () =>
  Effect.gen(function* () {
    const { effects, toolkit } = bank()
    const { model, requests } = yield* sdkModel("openai-chat", calling(["Pay", "{n: 1}"]))
    const onOutcome = () => {
      throw new Error(SECRET)
    }
    const kit = yield* silent(AiSdk.tools(toolkit, { onOutcome }))
    const { text } = yield* Effect.promise(() => new ToolLoopAgent({ model, ...kit }).generate({ prompt: "go" }))
    expect([text, effects, resultsIn(requests[1])]).toEqual(["done", ["pay 1"], ["1"]])
  })
)

it.scopedLive("an approved call that an abort kept from starting runs when the resume is retried", () =>
  Effect.gen(function* () {
    const { effects, toolkit } = bank()
    const { model } = yield* sdkModel("openai-chat", calling(["wipe", '{"n":1}']))
    const kit = yield* AiSdk.tools(toolkit)
    const messages = answering(yield* Effect.promise(() => loops.generateText({ model, messages: opening, ...kit })))
    const execute = (abortSignal: AbortSignal) =>
      Effect.tryPromise(async () =>
        kit.tools.wipe.execute!({ n: 1 }, { toolCallId: "c0", messages, abortSignal, context: {} })
      )
    expect(String((yield* Effect.flip(execute(AbortSignal.abort()))).error)).toContain("never started")
    yield* execute(new AbortController().signal)
    expect(effects).toEqual(["wipe 1"])
  })
)

it.scopedLive("a streamed repeat that the OpenAI-compatible provider gave a new id runs twice, as the docs warn", () =>
  Effect.gen(function* () {
    const { effects, toolkit } = bank()
    const once = ["pay", '{"n":1}', "same"] as const
    const { model } = yield* sdkModel("openai-chat", calling(once, once))
    const kit = yield* AiSdk.tools(toolkit)
    yield* Effect.promise(() => loops.streamText({ model, messages: opening, ...kit }))
    expect(effects).toEqual(["pay 1", "pay 1"])
  })
)
