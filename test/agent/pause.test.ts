import { expect, it, layer } from "@effect/vitest"
import { Deferred, Effect, Fiber, Layer, Schema } from "effect"
import { Approver, Batch, Permission, Tool, Toolkit } from "effect-toolcall"
import { Agent, Journal, type Model } from "effect-toolcall/agent"
import { CodeMode, Sandbox } from "effect-toolcall/code-mode"
import { ScriptedModel } from "effect-toolcall/testing"
import { act, bank, Frozen } from "../support/bank.ts"
import { node, scratch } from "../support/cli.ts"
import { call, kind, SECRET, silent } from "../support/core.ts"

const [approve, deny] = [{ _tag: "Approve" }, { _tag: "Deny" }] as const

/** A run whose model makes `calls` and then says "ok". It is asked each thing once, or dies. */
const begin = (toolkit: Toolkit.Toolkit<any>, ...turns: Array<Array<any>>) =>
  Effect.gen(function* () {
    const services = yield* Layer.build(
      Layer.mergeAll(
        ScriptedModel.layer([...turns.map((calls) => ({ calls })), "ok"]),
        Journal.layerMemory,
        Approver.later
      )
    )
    const provide = (effect: Effect.Effect<any, any, any>) =>
      silent(Effect.provide(effect, services)) as Effect.Effect<any, any>
    const first = yield* provide(Agent.start({ toolkit, prompt: "Go.", runId: "r" }))
    const resume = (answers?: Record<string, any>, other = toolkit) =>
      provide(Agent.resume({ toolkit: other, runId: "r", answers }))
    const refusal = (answers?: Record<string, any>, other = toolkit) =>
      Effect.map(Effect.flip(resume(answers, other)), ({ reason }) => reason)
    return { first, ids: first.pending?.map(({ id }: Agent.Pending) => id) as Array<string>, provide, refusal, resume }
  }) as Effect.Effect<any, any, never>

const results = (run: any) =>
  run.messages.flatMap((message: any) => (message.role === "tool" ? message.content.slice(0, 14) : []))

layer(Sandbox.layer(), { excludeTestServices: true })("a paused run", (it) => {
  const test = (name: string, body: () => Generator<any, void, any>) =>
    it.scoped(name, () => Effect.gen(body) as Effect.Effect<void>)

  test("shows its requests together, binds each answer to its call, and runs nothing twice", function* () {
    const { effects, toolkit } = bank()
    const { first, ids, refusal, resume } = yield* begin(toolkit, [
      act("stamp", 0),
      ...[1, 2].map((n) => ({ ...act("wipe", n), id: "same" })),
      act("bug")
    ])
    expect(JSON.parse(JSON.stringify(first.pending))).toMatchObject(
      [1, 2].map((n) => ({ _tag: "Approval", toolName: "wipe", arguments: { n } }))
    )
    expect((yield* resume({ [ids[1]]: approve })).pending).toEqual([first.pending[0]])
    const done = yield* resume({ [ids[0]]: deny })
    expect([done.text, results(done)]).toEqual(["ok", ["0", "Denied: the ca", "2", "Error: the too"]])
    expect(yield* resume({ [ids[0]]: deny, [ids[1]]: approve })).toEqual(done)
    expect([yield* refusal({ [ids[0]]: approve }), yield* refusal({ nope: approve }), effects]).toEqual([
      "AlreadyAnswered",
      "UnknownRequest",
      ["stamp 0", "wipe 2"]
    ])
  })

  test("lets one of two resumes at once go on", function* () {
    const { effects, slow } = bank()
    const { ids, resume } = yield* begin(Toolkit.make(Tool.requireApproval(slow)), [act("slow", 1)])
    const both: Array<any> = yield* Effect.all(
      [1, 2].map(() => Effect.merge(resume({ [ids[0]]: approve }))),
      { concurrency: 2 }
    )
    expect([both.map(({ _tag, reason }) => reason ?? _tag), effects]).toEqual([["Done", "Busy"], ["slow 1"]])
  })

  test("keeps the order of exclusive calls, an edit, and an approval from now on", function* () {
    const { effects, pay, stamp } = bank()
    const toolkit = Toolkit.make(pay, Tool.exclusive(stamp)).pipe(Permission.allowAll(Permission.ask(pay)))
    const { ids, resume } = yield* begin(toolkit, [act("pay", 1), act("stamp", 2)], [act("pay", 3)])
    expect(effects).toEqual([])
    expect([(yield* resume({ [ids[0]]: { ...approve, arguments: { n: 9 }, always: true } }))._tag, effects]).toEqual([
      "Done",
      ["pay 9", "stamp 2", "pay 3"]
    ])
  })

  test("holds to an answer when the rules have changed, and refuses one that is malformed or too late", function* () {
    const { effects, pay } = bank()
    const free = Toolkit.make(pay)
    const { ids, refusal, resume } = yield* begin(
      Permission.askUnlessReadOnly()(free),
      [1, 2, 3].map((n) => act("pay", n))
    )
    expect(yield* refusal({ [ids[0]]: { ...approve, argument: { n: 9 } } })).toBe("InvalidAnswer")
    expect([(yield* resume({ [ids[0]]: deny }, free)).pending.length, effects]).toEqual([2, []])
    yield* resume({ [ids[1]]: { ...approve, always: true } })
    expect([yield* refusal({ [ids[2]]: deny }), effects]).toEqual(["AlreadyAnswered", ["pay 2", "pay 3"]])
  })

  test("neither asks again about a call that has begun, nor denies it", function* () {
    const far = Toolkit.make(Tool.external("far", { description: "" }))
    let asked = 0
    const approver = Approver.each(() => Effect.sync(() => (asked++ === 0 ? approve : deny)))
    const program = Effect.gen(function* () {
      const first: any = yield* Agent.start({ toolkit: Permission.askUnlessReadOnly()(far), prompt: "Go." })
      const answers = { [first.pending[0].id]: { _tag: "Result", value: "paid" } } as const
      return yield* Agent.resume({ toolkit: Permission.readOnly()(far), runId: first.runId, answers })
    })
    const done = yield* Effect.provide(program, [
      approver,
      Journal.layerMemory,
      ScriptedModel.layer([{ calls: [act("far")] }, "ok"])
    ])
    expect([results(done), asked]).toEqual([["paid"], 1])
  })

  test("keeps its other requests open when a resume is interrupted", function* () {
    const { effects, wipe } = bank()
    const running = yield* Deferred.make<void>()
    const run = () => Effect.zipRight(Deferred.succeed(running, undefined), Effect.never)
    const hang = Tool.requireApproval(Tool.make("hang", { description: "", run }))
    const { ids, resume } = yield* begin(Toolkit.make(hang, wipe, Tool.external("far", { description: "" })), [
      act("hang"),
      act("wipe", 1),
      act("far")
    ])
    const resuming = yield* Effect.fork(resume({ [ids[0]]: approve }))
    yield* running
    yield* Fiber.interrupt(resuming)
    const done = yield* resume({ [ids[1]]: approve, [ids[2]]: { _tag: "Result", value: "paid" } })
    expect([results(done), effects]).toEqual([["Interrupted: t", "1", "paid"], ["wipe 1"]])
  })

  test("takes an external result only if it is valid, after the approval that the tool also needs", function* () {
    const pick = Tool.external("pick", { description: "", output: Schema.Struct({ at: Schema.Date }), failure: Frozen })
    const { ids, refusal, resume } = yield* begin(Toolkit.make(Tool.requireApproval(pick)), [act("pick"), act("pick")])
    expect(yield* refusal({ [ids[0]]: { _tag: "Result" } })).toBe("InvalidAnswer")
    expect((yield* resume({ [ids[0]]: approve, [ids[1]]: approve })).pending).toMatchObject([
      { _tag: "External" },
      { _tag: "External" }
    ])
    expect(yield* refusal({ [ids[0]]: { _tag: "Result", value: { at: "soon" } } })).toBe("InvalidAnswer")
    const done = yield* resume({
      [ids[0]]: { _tag: "Result", value: { at: "2030-01-02" } },
      [ids[1]]: { _tag: "Failure", error: { _tag: "Frozen" } }
    })
    expect(results(done)).toEqual(['{"at":"2030-01', 'Error: {"_tag"'])
    expect((yield* Batch.settle(Toolkit.make(pick), [call("pick")])).map(kind)).toEqual(["ToolDenied"])
  })

  test("replays a script with the same clock, random numbers and order, and lets it catch a denial", function* () {
    const { effects, toolkit } = bank(500)
    const code = `
      const order = []
      await Promise.all(["slow", "stamp"].map((name) => tools[name]({ n: 0 }).then(() => order.push(name))))
      const hidden = await tools.bug().catch((error) => error.ref), frozen = await tools.frozen().catch((error) => error._tag)
      const n = Math.floor(Math.random() * 1e9) + Date.now()
      const answers = await Promise.all([n, 2].map((n) => tools.wipe({ n }).catch((error) => error._tag)))
      return [order, hidden.length, frozen, answers, await tools.wipe({ n: n + 1 })]`
    const { first, ids, resume } = yield* begin(Toolkit.make(CodeMode.tool(toolkit)), [
      { name: "run_script", arguments: { code } }
    ])
    const { n } = first.pending[0].arguments
    yield* Effect.sleep(20)
    expect((yield* resume({ [ids[1]]: deny })).pending).toEqual([first.pending[0]])
    const third = yield* resume({ [ids[0]]: approve })
    const done = yield* resume({ [third.pending[0].id]: approve })
    expect(JSON.parse(done.messages[2].content).result).toEqual([
      ["stamp", "slow"],
      8,
      "Frozen",
      [n, "ToolDenied"],
      n + 1
    ])
    expect(effects).toEqual(["slow 0", "stamp 0", `wipe ${n}`, `wipe ${n + 1}`])
    expect(JSON.stringify([first, done])).not.toContain(SECRET)
  })

  test("refuses a replay that diverges, and loses nothing by it", function* () {
    const { effects, toolkit } = bank()
    const scripts = (kit: Toolkit.Toolkit) => Toolkit.make(CodeMode.tool(kit))
    const code = "await tools.stamp({ n: 0 }); await tools.wipe({ n: Object.keys(tools).length })"
    const { ids, refusal, resume } = yield* begin(scripts(toolkit), [{ name: "run_script", arguments: { code } }])
    expect(yield* refusal({ [ids[0]]: approve }, scripts(Toolkit.omit(toolkit, "look")))).toBe("ToolsChanged")
    expect([(yield* resume())._tag, effects]).toEqual(["Done", ["stamp 0", "wipe 7"]])
  })

  test("is refused if it is unknown, exists already or is of a newer format, and never resumes after a lost write", function* () {
    const { effects, toolkit } = bank()
    const { ids, provide, refusal } = yield* begin(toolkit, [act("wipe", 1)])
    const journal: Journal["Type"] = yield* provide(Journal)
    const reason = (effect: Effect.Effect<any, any, Journal | Model | Approver>) =>
      Effect.map(provide(Effect.flip(effect)), (error) => error.reason)
    yield* journal.add("future", "run", '{"format":2}')
    expect(yield* reason(Agent.resume({ toolkit, runId: "gone" }))).toBe("RunNotFound")
    expect(yield* reason(Agent.resume({ toolkit, runId: "future" }))).toBe("NewerFormat")
    expect(yield* reason(Agent.start({ toolkit, runId: "r", prompt: "Go." }))).toBe("RunConflict")
    const failing = {
      ...journal,
      add: (...args: [string, string, string]) =>
        args[1].startsWith("call/") ? Effect.fail("disk full") : journal.add(...args)
    }
    expect(
      yield* reason(
        Effect.provideService(Agent.resume({ toolkit, runId: "r", answers: { [ids[0]]: approve } }), Journal, failing)
      )
    ).toBe("Store")
    expect([yield* refusal(), effects]).toEqual(["Busy", ["wipe 1"]])
  })
})

const { folder, write } = scratch()

it("a run resumes in another process", async () => {
  const program = write(
    "run.mjs",
    `import * as fs from "node:fs"
     import { Effect, Layer } from "effect"
     import { Approver, Tool, Toolkit } from "effect-toolcall"
     import { Agent, Journal } from "effect-toolcall/agent"
     import { ScriptedModel } from "effect-toolcall/testing"
     const [folder, id] = process.argv.slice(2)
     fs.mkdirSync(folder, { recursive: true })
     const journal = Layer.succeed(Journal, {
       read: () => Effect.sync(() => fs.readdirSync(folder).map((name) => [decodeURIComponent(name), fs.readFileSync(folder + "/" + name, "utf8")])),
       add: (_, key, value) => Effect.isSuccess(Effect.try(() => fs.writeFileSync(folder + "/" + encodeURIComponent(key), value, { flag: "wx" })))
     })
     const tool = (name) => Tool.fromPromise(name, { description: "", run: () => console.log(name) })
     const options = { toolkit: Toolkit.make(tool("stamp"), Tool.requireApproval(tool("wipe"))), runId: "r" }
     const model = ScriptedModel.layer([id ? "ok" : { calls: [{ name: "stamp" }, { name: "wipe" }] }])
     const run = id ? Agent.resume({ ...options, answers: { [id]: { _tag: "Approve" } } }) : Agent.start({ ...options, prompt: "Go." })
     const { pending, text } = await Effect.runPromise(Effect.provide(run, [journal, model, Approver.later]))
     console.log(text ?? pending[0].id)`
  )
  const [ran, id] = (await node([program, `${folder}/journal`])).stdout.split("\n")
  const resume = async () => (await node([program, `${folder}/journal`, id!])).stdout
  expect([ran, await resume(), await resume()]).toEqual(["stamp", "wipe\nok\n", "ok\n"])
})
