import { expect, it } from "@effect/vitest"
import { Deferred, Effect, Exit, Fiber, Schema, TestClock } from "effect"
import { Approver, Batch, Tool, Toolkit } from "effect-toolcall"
import { vi } from "vitest"
import { call, errorOf, kind, silent, within } from "../support/core.ts"

const tool = <const Name extends string>(name: Name, work: Effect.Effect<unknown>) =>
  Tool.make(name, { description: "", run: () => work })

const times = (length: number, name: string) => Array.from({ length }, () => call(name))

/** `wait` ends only once `open` has run. */
const gate = Effect.map(Deferred.make<void>(), (opened) => ({
  wait: tool("wait", Deferred.await(opened)),
  open: tool("open", Deferred.succeed(opened, undefined))
}))

it.effect.each([1, 2, 5])("a batch keeps as many calls running as its concurrency of %i allows", (concurrency) =>
  Effect.gen(function* () {
    const began: Array<number> = []
    const note = Effect.map(TestClock.currentTimeMillis, (now) => began.push(now))
    const toolkit = Toolkit.make(tool("slow", Effect.zipRight(note, Effect.sleep(1))))
    yield* within(7)(Batch.settle(toolkit, times(7, "slow"), { concurrency }))
    expect(began).toEqual(Array.from({ length: 7 }, (_, i) => Math.floor(i / concurrency)))
  })
)

it.effect.each(["a lock", "the call that it repeats"])("a call that waits for %s keeps no later call back", (what) =>
  Effect.gen(function* () {
    const { open, wait } = yield* gate
    const toolkit = Toolkit.make(what === "a lock" ? Tool.lockBy(wait, () => "key") : wait, open)
    const calls = [call("wait", {}, "a"), call("wait", {}, what === "a lock" ? "b" : "a"), call("open")]
    const outcomes = yield* within("1 hour")(Batch.settle(toolkit, calls, { concurrency: 2 }))
    expect(outcomes.map(kind)).toEqual(["Success", "Success", "Success"])
  })
)

it.effect("the approver sees a batch's requests together, however low the concurrency", () =>
  Effect.gen(function* () {
    const rounds: Array<number> = []
    const toolkit = Toolkit.make(Tool.requireApproval(tool("pay", Effect.void)))
    yield* Effect.provideService(Batch.settle(toolkit, times(3, "pay"), { concurrency: 1 }), Approver, {
      decide: (requests) =>
        Effect.sync(() => {
          rounds.push(requests.length)
          return requests.map(() => ({ _tag: "Approve" }))
        })
    })
    expect(rounds).toEqual([3])
  })
)

it.effect("failFast sees a bad call at the back of the queue while the first still runs", () =>
  Effect.gen(function* () {
    const toolkit = Toolkit.make(tool("hang", Effect.never))
    const calls = [...times(2, "hang"), call("nope")]
    const outcomes = yield* within("1 hour")(Batch.settle(toolkit, calls, { concurrency: 1, failFast: true }))
    expect(outcomes.map(kind)).toEqual(["Interrupted", "Interrupted", "ToolNotFound"])
  })
)

it.scoped("a queued call that is stopped ends without waiting for its turn", () =>
  Effect.gen(function* () {
    const calls = [call("hang"), call("hang", {}, "queued")]
    const batch = yield* Batch.start(Toolkit.make(tool("hang", Effect.never)), calls, { concurrency: 1 })
    yield* within("1 hour")(Effect.zipRight(batch.interruptCall("queued"), batch.interrupt))
    expect(yield* batch.await).toMatchObject([{ _tag: "Interrupted" }, { _tag: "Interrupted", started: false }])
  })
)

it.effect("a long batch of calls that never wait runs each once, in call order", () =>
  Effect.gen(function* () {
    const ran: Array<string> = []
    const quick = Tool.make("quick", { description: "", run: (_, { callId }) => Effect.sync(() => ran.push(callId)) })
    const calls = times(1000, "quick")
    const outcomes = yield* Batch.settle(Toolkit.make(quick), calls)
    expect(ran).toEqual(calls.map(({ id }) => id))
    expect(outcomes.map(({ callId }) => callId)).toEqual(ran)
  })
)

it.effect("an interrupt reaches a long batch of calls that never wait", () =>
  Effect.gen(function* () {
    let runs = 0
    const quick = tool(
      "quick",
      Effect.sync(() => ++runs === 1 && fiber.unsafeInterruptAsFork(fiber.id()))
    )
    const fiber: Fiber.RuntimeFiber<unknown> = yield* Effect.fork(
      Batch.settle(Toolkit.make(quick), times(2000, "quick"), { concurrency: 1 })
    )
    expect(Exit.isInterrupted(yield* Fiber.await(fiber))).toBe(true)
    expect(runs).toBeLessThan(1000)
  })
)

it.effect("a key function that throws after an asynchronous schema fails its own call only", () =>
  Effect.gen(function* () {
    const defect = new Error("no key")
    const input = Schema.Struct({}).pipe(Schema.filterEffect(() => Effect.promise(async () => true)))
    const locked = Tool.lockBy(Tool.make("locked", { description: "", input, run: () => Effect.void }), () => {
      throw defect
    })
    const outcomes = yield* Batch.settle(Toolkit.make(locked, tool("fine", Effect.void)), [
      call("locked"),
      call("fine")
    ])
    expect(outcomes.map(kind)).toEqual(["ToolExecutionError", "Success"])
    expect(errorOf(outcomes[0]).reason.defect).toBe(defect)
  }).pipe(silent)
)

it.effect("a handler's own call does not queue behind it in Batch.all", () =>
  Effect.gen(function* () {
    const outer = tool("outer", Effect.orDie(Tool.call(tool("inner", Effect.succeed(1)), {})))
    expect(yield* within("1 hour")(Batch.all([Tool.call(outer, {})], { concurrency: 1 }))).toEqual([1])
  })
)

it.scopedLive("a call that has ended leaves no timer to keep the process alive", () =>
  Effect.gen(function* () {
    yield* Effect.acquireRelease(
      Effect.sync(() => vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] })),
      () => Effect.sync(() => vi.useRealTimers())
    )
    const timers = tool(
      "timers",
      Effect.promise(() => new Promise((resolve) => setImmediate(() => resolve(vi.getTimerCount()))))
    )
    expect([yield* Tool.call(timers, {}), vi.getTimerCount()]).toEqual([1, 0])
  })
)

it.effect("an interrupted caller's own finalizers run after those of its calls", () =>
  Effect.gen(function* () {
    const order: Array<string> = []
    const note = (name: string) => Effect.sync(() => order.push(name))
    const hang = tool("hang", Effect.ensuring(Effect.never, Effect.delay(note("call"), 1)))
    const caller = Effect.ensuring(Batch.settle(Toolkit.make(hang), [call("hang")]), note("caller"))
    yield* within(2)(Effect.timeoutOption(caller, 1))
    expect(order).toEqual(["call", "caller"])
  })
)

it.live("a call whose schema waits keeps no later call from a free slot", () =>
  Effect.gen(function* () {
    const opened = yield* Effect.makeLatch()
    const input = Schema.Struct({}).pipe(Schema.filterEffect(() => Effect.as(opened.await, true)))
    const toolkit = Toolkit.make(
      Tool.make("waits", { description: "", input: Schema.Struct({ of: input }), run: () => Effect.void }),
      Tool.make("opens", { description: "", run: () => opened.open })
    )
    const calls = [call("waits", { of: {} }), call("waits", { of: {} }), call("opens")]
    expect((yield* Batch.settle(toolkit, calls, { concurrency: 2 })).map(kind)).toEqual([
      "Success",
      "Success",
      "Success"
    ])
  })
)

it.live("tools can call tools a thousand deep", () =>
  Effect.gen(function* () {
    const down: any = Tool.make("down", {
      description: "",
      input: Schema.Struct({ n: Schema.Int }),
      run: ({ n }) => (n === 0 ? Effect.succeed("bottom") : Tool.call(down, { n: n - 1 }))
    })
    expect(yield* Tool.call(down, { n: 1000 }) as Effect.Effect<unknown>).toBe("bottom")
  })
)
