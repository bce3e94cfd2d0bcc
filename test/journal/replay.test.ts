/** What a replay gives back has the type that the first run gave. */
import { expect, layer } from "@effect/vitest"
import { Context, Data, Effect, Layer, Schema } from "effect"
import { Approver, HostToolError, Permission, Tool, ToolDefect, Toolkit } from "effect-toolcall"
import { Agent, Journal } from "effect-toolcall/agent"
import { CodeMode, Sandbox } from "effect-toolcall/code-mode"
import { ScriptedModel } from "effect-toolcall/testing"
import { captureLogs, errorOf, valueOf } from "../support/core.ts"

class OverQuota extends Schema.TaggedError<OverQuota>()("OverQuota", { until: Schema.Date }) {}
class Outage extends Data.TaggedError("Outage") {}

const description = ""
const gate = Tool.requireApproval(Tool.make("gate", { description, run: () => Effect.void }))
const giving = (name: string, value: unknown) => Tool.make(name, { description, run: () => Effect.succeed(value) })

const run = (...turns: Array<Array<{ name: string; arguments?: unknown }>>) =>
  Effect.map(
    Layer.build(
      Layer.mergeAll(
        ScriptedModel.layer([...turns.map((calls) => ({ calls })), "ok"]),
        Journal.layerMemory,
        Approver.later
      )
    ),
    (services) => {
      const { capture, lines } = captureLogs()
      const provide = (effect: Effect.Effect<any, any, any>) =>
        capture(Effect.provide(effect, services)) as Effect.Effect<any, any>
      return {
        lines,
        services,
        start: (toolkit: Toolkit.Toolkit, options = {}) =>
          provide(Agent.start({ toolkit, prompt: "Go.", runId: "r", ...options })),
        resume: (toolkit: Toolkit.Toolkit, options = {}) => provide(Agent.resume({ toolkit, runId: "r", ...options }))
      }
    }
  )

/** The first call's outcome as it ran, and as it is replayed. */
const twice = (tool: Tool.Any, args: unknown = {}) =>
  Effect.gen(function* () {
    const toolkit = Toolkit.make(tool, gate)
    const { lines, resume, start } = yield* run([{ name: tool.name, arguments: args }], [{ name: "gate" }])
    const [first] = (yield* start(toolkit)).outcomes
    const [replayed] = (yield* resume(toolkit)).outcomes
    return { first, lines, replayed }
  })

layer(Sandbox.layer(), { excludeTestServices: true })("a replay", (it) => {
  it.scoped("gives a Date back as a Date, and leaves text that only looks like one", () =>
    Effect.gen(function* () {
      const at = new Date(5)
      for (const value of [at, { rows: [{ at, text: at.toISOString() }], never: new Date(Number.NaN) }]) {
        const { lines, replayed } = yield* twice(giving("t", value))
        expect([valueOf(replayed), lines]).toStrictEqual([value, []])
      }
    })
  )

  it.scoped("warns once that any other instance needs an `output` schema", () =>
    Effect.gen(function* () {
      const { lines } = yield* twice(giving("t", { links: [new URL("https://example.com")] }))
      expect(lines.map(({ message }) => message)).toEqual([expect.stringMatching(/"t".*URL at links\[0\].*`output`/)])
    })
  )

  it.scoped("gives back a failure that middleware declares", () =>
    Effect.gen(function* () {
      const over = new OverQuota({ until: new Date(5) })
      const { replayed } = yield* twice(Tool.use(giving("t", 1), () => over, { failure: OverQuota }))
      expect(errorOf(replayed).reason).toStrictEqual(over)
    })
  )

  const over = new OverQuota({ until: new Date(5) })
  const script = CodeMode.tool(
    Toolkit.make(giving("now", new Date(5)), Tool.make("over", { description, failure: OverQuota, run: () => over })),
    { maxCalls: 4 }
  )

  it.scoped.each([
    "console.log('hi'); await tools.over().catch(() => {}); return { at: await tools.now() }",
    "await tools.nwo().catch(() => {}); await tools.now({ a: 1 }).catch(() => {})",
    "return null"
  ])("gives a script's result in the same shape: %s", (code) =>
    Effect.map(twice(script, { code }), ({ first, replayed }) => {
      expect(Object.keys(valueOf(first))).toEqual(["value", "logs", "outcomes"])
      expect(valueOf(replayed)).toEqual(valueOf(first))
    })
  )

  it.scoped.each([
    ["HostToolError", "await tools.now()\nawait tools.over()"],
    ["ScriptError", "console.log('hi')\nthrow new Error('no')"],
    ["ScriptLimitExceeded", "for (;;) await tools.now()"]
  ])("gives a script's failure in the same shape: %#", ([tag, code]) =>
    Effect.map(twice(script, { code }), ({ first, replayed }) => {
      const [before, after] = [errorOf(first).reason, errorOf(replayed).reason]
      expect([after._tag, after.constructor, after.message]).toEqual([tag, before.constructor, before.message])
      expect({ ...after }).toEqual({ ...before })
      if (after instanceof HostToolError) expect(errorOf(after.outcomes[1]).reason).toStrictEqual(over)
    })
  )

  it.scoped("gives that shape too where a journal has only what the model read of a script", () =>
    Effect.gen(function* () {
      const toolkit = Toolkit.make(script, gate)
      const calls = ["console.log('hi'); return await tools.now()", "throw 'no'"].map((code) => ({
        name: script.name,
        arguments: { code }
      }))
      const { resume, services, start } = yield* run(calls, [{ name: "gate" }])
      yield* start(toolkit)
      const journal = Context.get(services, Journal)
      const withoutKept = ([key, json]: readonly [string, string]) =>
        [key, JSON.stringify(JSON.parse(json), (field, value) => (field === "kept" ? undefined : value))] as const
      const read = journal.read
      Object.assign(journal, {
        read: (runId: string) => Effect.map(read(runId), (rows) => Array.from(rows, withoutKept))
      })
      const [returned, threw] = (yield* resume(toolkit)).outcomes
      expect(valueOf(returned)).toMatchObject({
        value: new Date(5).toISOString(),
        logs: ["hi"],
        outcomes: [{ toolName: "now" }]
      })
      expect(errorOf(threw).reason).toMatchObject({ _tag: "ScriptError", message: expect.stringContaining("no") })
    })
  )

  it.scoped("stops on a failure that was not stored, with a ToolDefect as its reason", () =>
    Effect.gen(function* () {
      const toolkit = Toolkit.make(Tool.make("t", { description, run: () => new Outage() }))
      const { resume, start } = yield* run([{ name: "t" }])
      expect((yield* Effect.flip(start(toolkit, { stopOn: ["Outage"] }))).error.reason).toBeInstanceOf(Outage)
      expect((yield* Effect.flip(resume(toolkit, { stopOn: ["Outage"] }))).error.reason).toBeInstanceOf(ToolDefect)
    })
  )

  it.scoped("is not stopped by a slip in the run's own final_answer", () =>
    Effect.gen(function* () {
      const answers = [{ n: "many" }, { n: 1 }].map((given) => [{ name: "final_answer", arguments: given }])
      const { start } = yield* run(...answers)
      const options = { output: Schema.Struct({ n: Schema.Number }), stopOn: ["InvalidToolArgs"] }
      expect((yield* start(Toolkit.make(giving("t", 1)), options)).output).toEqual({ n: 1 })
    })
  )

  const asking = (text: string) =>
    Toolkit.make(Tool.withOptions(giving("t", 1), { description: text })).pipe(Permission.askUnlessReadOnly())
  const always = { answers: { "1.0": { _tag: "Approve", always: true } } }

  it.scoped.each([
    ["Sends.", "Done"],
    ["Wipes.", "Paused"]
  ])("holds an `always` to the tool that was shown: %#", ([text, expected]) =>
    Effect.gen(function* () {
      const { resume, start } = yield* run([{ name: "t" }], [{ name: "t" }])
      yield* start(asking("Sends."))
      expect((yield* resume(asking(text!), always))._tag).toBe(expected)
    })
  )

  it.scoped("goes by the name for an `always` that was stored with nothing else", () =>
    Effect.gen(function* () {
      const { resume, services, start } = yield* run([{ name: "t" }], [{ name: "t" }])
      yield* start(asking("Sends."))
      yield* Effect.provide(
        Effect.flatMap(Journal, ({ add }) => add("r", "always/t", "true")),
        services
      )
      expect((yield* resume(asking("Sends.")))._tag).toBe("Done")
    })
  )
})
