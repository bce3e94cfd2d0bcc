import { expect, it } from "@effect/vitest"
import { Chunk, Effect, Schema, Stream } from "effect"
import { Tool, Toolkit } from "effect-toolcall"
import { Agent, type Message, type Model, ModelServerError } from "effect-toolcall/agent"
import { ScriptedModel } from "effect-toolcall/testing"
import { act, bank } from "../support/bank.ts"
import { SECRET, silent, within } from "../support/core.ts"

const script = (...steps: Array<Exclude<ScriptedModel.Step, Function>>) => {
  const requests: Array<Model.Request> = []
  const layer = ScriptedModel.layer(
    steps.map((step) => (request: Model.Request) => {
      requests.push(request)
      return step
    })
  )
  return { requests, provide: <A, E>(effect: Effect.Effect<A, E, Model>) => silent(Effect.provide(effect, layer)) }
}
const world = () => {
  const { effects, toolkit } = bank()
  return { effects, toolkit: Toolkit.omit(toolkit, "wipe"), prompt: "Go." }
}
const calling = (...calls: Array<ReturnType<typeof act>>) => ({ calls, usage: { inputTokens: 10, outputTokens: 5 } })
/** The scripted model refuses a conversation that is not fit to send, so nothing may need mending. */
const sendable = (messages: ReadonlyArray<Message>) =>
  Effect.map(
    script("ok").provide(Agent.run({ toolkit: Toolkit.make(), messages: JSON.parse(JSON.stringify(messages)) })),
    (next) => expect(next.messages.slice(0, -1)).toEqual(messages)
  )

it.effect("feeds every outcome back, sums the usage, and gives messages that continue", () =>
  Effect.gen(function* () {
    const { provide, requests } = script(
      { ...calling(act("pay"), act("bug"), act("frozen")), reasoning: "hm" },
      calling(act("pay", 1)),
      "Paid."
    )
    const { messages, text, usage } = yield* provide(Agent.run({ ...world(), system: "Be brief." }))
    expect([text, usage.inputTokens, usage.outputTokens]).toEqual(["Paid.", 20, 10])
    expect(requests[1]!.messages.map(({ content }) => content).join("|")).toMatch(
      /^Be brief.\|Go.\|\|Error: invalid arg.*unexpectedly.*Frozen/s
    )
    expect(JSON.stringify(messages)).not.toMatch(new RegExp(`${SECRET}|Be brief`))
    yield* sendable(messages)
  })
)

it.effect("stops at exactly the step limit, after warning the model", () =>
  Effect.gen(function* () {
    const { provide, requests } = script(...Array.from({ length: 41 }, (_, i) => calling(act("pay", i))))
    const options = world()
    const error = yield* provide(Effect.flip(Agent.run(options)))
    expect([error._tag, requests.length, options.effects.length]).toEqual(["StepLimitExceeded", 40, 40])
    expect(requests.slice(-4).map(({ messages }) => messages.at(-1)!.content.slice(0, 17))).toEqual([
      "35",
      "You have 3 steps ",
      "You have 2 steps ",
      "This is your last"
    ])
    yield* sendable(error.messages)
  })
)

const down = new ModelServerError({ message: "down" })
const pays = calling(act("pay", 1))

it.effect.each([
  [
    "RepeatedFailure",
    {},
    [calling(act("bug"), act("bug"), act("bug")), pays, calling(act("bug")), calling(act("bug"))],
    ["pay 1"]
  ],
  ["TokenLimitExceeded", { maxTotalTokens: 30 }, [pays, calling(act("look"))], ["pay 1"]],
  ["ModelFailed", {}, [pays, down], ["pay 1"]],
  ["RunStopped", { stopOn: ["Frozen"] }, [calling(act("bug")), calling(act("frozen"), act("pay", 1))], ["pay 1"]],
  ["ToolCallMissing", { toolChoice: "required" }, ["No."], []],
  ["ToolCallMissing", { toolChoice: { name: "look" } }, [pays], []],
  ["HookFailed", { beforeStep: ({ step }: any) => (step === 2 ? Effect.fail("no") : Effect.void) }, [pays], ["pay 1"]]
] as Array<[string, object, Array<any>, Array<string>]>)(
  "ends as %# with a conversation that can be sent again",
  ([tag, extra, steps, effects]) =>
    Effect.gen(function* () {
      const [options, model] = [world(), script(...steps)]
      const error = yield* model.provide(Effect.flip(Agent.run({ ...options, ...extra })))
      expect([error._tag, options.effects, model.requests.length]).toEqual([tag, effects, steps.length])
      yield* sendable(error.messages)
    })
)

it.effect("an interrupt hands over the finished work, and a tool's own abort does not stop the run", () =>
  Effect.gen(function* () {
    const extra = Toolkit.make(
      Tool.fromPromise("hang", { description: "", run: () => new Promise(() => {}) }),
      Tool.fromPromise("abort", { description: "", run: () => Promise.reject(AbortSignal.abort().reason) })
    )
    let kept: ReadonlyArray<Message> = []
    const run = Agent.run({
      toolkit: Toolkit.merge(world().toolkit, extra),
      prompt: "Go.",
      batch: { concurrency: 1 },
      onExit: ({ messages }) => Effect.sync(() => (kept = messages))
    })
    yield* script(calling(act("abort")), calling(act("pay", 1), act("hang"), act("pay", 2)))
      .provide(Effect.timeoutOption(run, 1000))
      .pipe(within(1000))
    expect(kept.slice(-3).map(({ content }) => content)).toEqual([
      "1",
      expect.stringContaining("may have had"),
      expect.stringContaining("never started")
    ])
    yield* sendable(kept)
  })
)

it.effect("mends a history with unanswered, misplaced and stray results, and runs none of its calls", () =>
  Effect.gen(function* () {
    const result = (callId: string): Message => ({
      role: "tool",
      callId,
      toolName: "pay",
      outcome: "Success",
      content: callId
    })
    const calls = ["a", "b"].map((id) => ({ id, ...act("pay", 1) }))
    const options = world()
    const history: Array<Message> = [
      result("z"),
      { role: "assistant", content: "", calls },
      { role: "user", content: "Well?" },
      result("b")
    ]
    const { messages } = yield* script("ok").provide(Agent.run({ ...options, messages: history }))
    expect(messages.map(({ content, role }) => `${role} ${content.slice(0, 16)}`)).toEqual([
      "user An earlier call ",
      "assistant ",
      "tool Error: no result",
      "tool b",
      "user Well?",
      "user Go.",
      "assistant ok"
    ])
    expect(options.effects).toEqual([])
  })
)

it.effect("with an output schema, insists on a valid answer and gives it decoded", () =>
  Effect.gen(function* () {
    const answer = (due: string) => ({ calls: [{ name: "final_answer", arguments: { due } }] })
    const { provide, requests } = script("Tomorrow.", answer("soon"), answer("2030-01-02"))
    const { output } = yield* provide(Agent.run({ ...world(), output: Schema.Struct({ due: Schema.Date }) }))
    expect([output.due, requests[1]!.toolChoice]).toEqual([new Date("2030-01-02"), { name: "final_answer" }])
  })
)

it.effect("the tool choice and the hook decide what can run", () =>
  Effect.gen(function* () {
    const options = world()
    yield* script(pays, "ok").provide(Agent.run({ ...options, toolChoice: "none" }))
    yield* script(calling(act("pay", 1), act("final_answer"))).provide(
      Agent.run({ ...options, toolChoice: "none", output: Schema.Struct({}) })
    )
    const { provide, requests } = script(calling(act("pay", 2), act("stamp", 3)), "ok")
    const { messages } = yield* provide(
      Agent.run({
        ...options,
        beforeStep: (state) => Effect.succeed({ tools: ["stamp"], messages: state.messages.slice(-1) })
      })
    )
    expect([options.effects, requests[1]!.messages.length, messages.length]).toEqual([["stamp 3"], 1, 5])
  })
)

it.effect("a group stays hidden until the model switches it on, and stays on when the conversation continues", () =>
  Effect.gen(function* () {
    const options = { ...world(), groups: { money: { description: "Moves money.", tools: ["pay" as const] } } }
    const { provide, requests } = script(
      pays,
      { calls: [{ name: "enable_tools", arguments: { groups: ["money"] } }] },
      "ok"
    )
    const { messages } = yield* provide(Agent.run(options))
    expect(requests.map(({ toolkit }) => toolkit.tools.some(({ name }) => name === "pay"))).toEqual([
      false,
      false,
      true
    ])
    expect(messages[2]!.content).toContain('enable_tools with the group "money"')
    yield* script(calling(act("pay", 2)), "ok").provide(Agent.run({ ...options, messages }))
    expect(options.effects).toEqual(["pay 2"])
  })
)

it.effect("streams text, reasoning and tool events, then the result or the failure", () =>
  Effect.gen(function* () {
    const tags = (last: any) =>
      script({ ...pays, reasoning: "hm" }, last)
        .provide(Stream.runCollect(Stream.catchAll(Agent.stream(world()), Stream.succeed)))
        .pipe(
          Effect.map((events) =>
            Chunk.toArray(events)
              .map((event) => (event._tag === "Tool" ? event.event._tag : event._tag))
              .join(" ")
          )
        )
    expect(yield* tags("ok")).toBe("Step Reasoning Started Ended Step Text Done")
    expect(yield* tags(down)).toBe("Step Reasoning Started Ended Step ModelFailed")
  })
)
