import { inspect } from "node:util"
import { describe, expect, it } from "@effect/vitest"
import { Cause, Chunk, Effect, Exit, Fiber, Schedule, Schema, Stream, TestClock } from "effect"
import { Batch, Outcome, Tool, ToolBatchError, Toolkit } from "effect-toolcall"
import { call, errorOf, kind, SECRET, silent, within } from "../support/core.ts"

const setUp = () => {
  const log: Array<string> = []
  const input = Schema.Struct({
    ends: Schema.optional(Schema.String),
    after: Schema.optional(Schema.Number),
    n: Schema.optional(Schema.Number)
  })
  const tool = Tool.make("t", {
    description: "",
    input,
    failure: Schema.Literal("declared"),
    run: ({ after, ends }, { callId }) =>
      Effect.gen(function* () {
        log.push(`start ${callId}`)
        if (after !== undefined) yield* Effect.sleep(after * 1000)
        if (ends === "fail") return yield* Effect.fail("declared" as const)
        if (ends === "die") return yield* Effect.die(new Error(SECRET))
        return ends === "interrupt" ? yield* Effect.interrupt : callId
      }).pipe(Effect.ensuring(Effect.sync(() => log.push(`end ${callId}`))))
  })
  return { log, tool, toolkit: Toolkit.make(tool) }
}

describe("run and settle", () => {
  const mixed = [
    call("t", { after: 2 }, "a"),
    call("t", { ends: "die" }, "b"),
    call("t", { ends: "interrupt" }, "c"),
    call("t", { ends: "fail", after: 1 }, "d")
  ]

  it.effect("give every call its own outcome, in call order", () =>
    Effect.gen(function* () {
      const outcomes = yield* Batch.settle(setUp().toolkit, mixed).pipe(silent, within("2 seconds"))
      expect(outcomes.map(kind)).toEqual(["Success", "ToolExecutionError", "Interrupted", "ToolExecutionError"])
      const words = outcomes.map(
        Outcome.match({
          onSuccess: ({ value }) => value,
          onFailure: ({ error }) => error.callId,
          onInterrupted: () => "-"
        })
      )
      expect(words).toEqual(["a", "b", "-", "d"])
      expect(
        [Outcome.isSuccess, Outcome.isFailure, Outcome.isInterrupted].map((is) => outcomes.filter(is).length)
      ).toEqual([1, 2, 1])
    })
  )

  it.effect("run fails once all have ended, with every failure in its Cause and the successes beside them", () =>
    Effect.gen(function* () {
      const error = yield* Effect.flip(Batch.run(setUp().toolkit, mixed)).pipe(silent, within("2 seconds"))
      expect(error).toBeInstanceOf(ToolBatchError)
      expect(error.code).toBe("TOOL_BATCH_ERROR")
      expect(error.failures.map(({ callId }) => callId)).toEqual(["b", "d"])
      expect([...Cause.failures(error.cause)]).toEqual(error.failures)
      expect(error.failures[0]).toBe(errorOf(error.outcomes[1]))
      expect(error.partial.map((success) => success?.value)).toEqual(["a", undefined, undefined, undefined])
      expect(String(error).split("\n")).toEqual([
        "ToolBatchError: 2 of 4 tool calls failed:",
        `  t (b) ToolExecutionError: Tool execution failed: ${SECRET}`,
        "  t (d) ToolExecutionError: Tool execution failed: declared"
      ])
      expect(inspect(error)).toContain("t (d) ToolExecutionError")
    })
  )

  it.effect("the printed error keeps a model's text on one line and out of the terminal's control", () =>
    Effect.gen(function* () {
      const { message } = yield* Effect.flip(Batch.run(setUp().toolkit, [call("x\n\u001b[2J", {}, "\r\u009b")]))
      expect(message.split("\n")).toHaveLength(2)
      expect(message.replace("\n", "")).not.toMatch(/\p{Cc}/u)
    })
  )

  it.effect("run is interrupted by an interrupted call when there is no failure to report", () =>
    Effect.gen(function* () {
      const { log, toolkit } = setUp()
      expect(
        Exit.isInterrupted(yield* Effect.exit(Batch.run(toolkit, [mixed[2]!, mixed[0]!])).pipe(within("2 seconds")))
      ).toBe(true)
      expect(log).toContain("end a")
    })
  )

  it.effect("an error of 10,000 failures prints and serialises", () =>
    Effect.gen(function* () {
      const error = yield* Effect.flip(
        Batch.run(
          setUp().toolkit,
          Array.from({ length: 10_000 }, () => call("t", { ends: "fail" }))
        )
      )
      expect(error.message.split("\n")).toHaveLength(10_001)
      expect(JSON.parse(JSON.stringify(error)).failures).toHaveLength(10_000)
      expect(JSON.stringify(error.cause).split("TOOL_EXECUTION_ERROR")).toHaveLength(10_001)
      expect(Cause.pretty(Cause.fail(error))).toContain("10000 of 10000")
    })
  )

  it.effect("an empty batch succeeds, and an option out of range is named", () =>
    Effect.gen(function* () {
      expect(yield* Batch.run(setUp().toolkit, [])).toEqual([])
      const cause = yield* Effect.flip(Effect.sandbox(Batch.settle(setUp().toolkit, [], { concurrency: 0 })))
      expect(Cause.pretty(cause)).toContain("`concurrency` must be a whole number")
    })
  )

  it.scoped("64 calls run at once by default", () =>
    Effect.gen(function* () {
      const { log, toolkit } = setUp()
      yield* Batch.start(
        toolkit,
        Array.from({ length: 100 }, () => call("t", { after: 5 }))
      )
      yield* TestClock.adjust("1 second")
      expect(log).toHaveLength(64)
    })
  )

  it.effect("failFast stops the others and still reports them", () =>
    Effect.gen(function* () {
      const calls = [call("t", { after: 9 }), call("t", { ends: "fail", after: 1 }), call("t")]
      const outcomes = yield* Batch.settle(setUp().toolkit, calls, { failFast: true, concurrency: 2 }).pipe(
        within("1 second")
      )
      expect(outcomes).toMatchObject([
        { _tag: "Interrupted", started: true },
        { _tag: "Failure" },
        { _tag: "Interrupted", started: false }
      ])
    })
  )

  it.effect("a repeat of an id, a name and arguments runs once; the id alone runs each", () =>
    Effect.gen(function* () {
      const { log, toolkit } = setUp()
      const calls = ['{"n":1,"ends":"well"}', { ends: "well", n: 1 }, { n: 2 }].map((args) => call("t", args, "c0"))
      const outcomes = yield* Batch.settle(toolkit, [...calls, call("t", { n: 2 }, "c1")], { concurrency: 1 })
      expect(outcomes.map(kind)).toEqual(["Success", "Success", "Success", "Success"])
      expect(log.filter((line) => line.startsWith("start"))).toEqual(["start c0", "start c0", "start c1"])
    })
  )
})

describe("interruption", () => {
  const calls = [
    call("t", {}, "done"),
    call("t", { ends: "fail" }, "failed"),
    call("t", { after: 9 }, "running"),
    call("t", {}, "queued")
  ]

  it.scoped("keeps real results and failures, and tells running calls from queued ones", () =>
    Effect.gen(function* () {
      const { log, toolkit } = setUp()
      const batch = yield* Batch.start(toolkit, calls, { concurrency: 1 })
      yield* TestClock.adjust("1 second")
      const outcomes = yield* batch.interrupt
      expect(outcomes).toMatchObject([
        { value: "done" },
        { error: { reason: "declared" } },
        { started: true, text: expect.stringContaining("may have had effects") },
        { started: false, text: expect.stringContaining("never started") }
      ])
      expect(log.at(-1)).toBe("end running")
      expect(yield* batch.await).toEqual(outcomes)
    })
  )

  it.scoped("of one call leaves the others running", () =>
    Effect.gen(function* () {
      const { log, toolkit } = setUp()
      const batch = yield* Batch.start(toolkit, calls.slice(2), { concurrency: 1 })
      yield* TestClock.adjust("1 second")
      yield* batch.interruptCall("nobody")
      yield* batch.interruptCall("running")
      expect(log).toContain("end running")
      expect((yield* batch.await).map(kind)).toEqual(["Interrupted", "Success"])
    })
  )

  it.effect("comes from the caller's fiber, the scope or the stream, and waits for finalizers", () =>
    Effect.gen(function* () {
      const routes = [
        (toolkit: ReturnType<typeof setUp>["toolkit"]) =>
          Effect.asVoid(Effect.timeoutOption(Batch.settle(toolkit, calls), "1 second")),
        (toolkit: ReturnType<typeof setUp>["toolkit"]) =>
          Effect.scoped(Effect.zipRight(Batch.start(toolkit, calls), Effect.sleep("1 second"))),
        (toolkit: ReturnType<typeof setUp>["toolkit"]) =>
          Stream.runDrain(
            Stream.takeUntil(Batch.stream(toolkit, calls), (e) => e._tag === "Ended" && e.callId === "queued")
          )
      ]
      for (const route of routes) {
        const { log, toolkit } = setUp()
        yield* within("1 second")(route(toolkit))
        expect(log.at(-1)).toBe("end running")
      }
    })
  )

  it.scoped("does not erase a failure whose finalizers are still running", () =>
    Effect.gen(function* () {
      const tool = Tool.make("t", {
        description: "",
        run: () => Effect.ensuring(Effect.fail("declined"), Effect.sleep("2 seconds"))
      })
      const batch = yield* silent(Batch.start(Toolkit.make(tool), [call("t")]))
      const [outcome] = yield* within("2 seconds")(Effect.delay(batch.interrupt, "1 second"))
      expect(errorOf(outcome).reason).toBe("declined")
    })
  )

  it.scoped("does not erase a failure of a finalizer", () =>
    Effect.gen(function* () {
      const tool = Tool.make("t", {
        description: "",
        run: () => Effect.ensuring(Effect.never, Effect.die("rollback failed"))
      })
      const batch = yield* silent(Batch.start(Toolkit.make(tool), [call("t")]))
      yield* TestClock.adjust("1 second")
      const [outcome] = yield* batch.interrupt
      expect(errorOf(outcome).reason.defect).toBe("rollback failed")
      expect(outcome!.text).toContain("may have had effects")
    })
  )
})

describe("events", () => {
  const chatty = (updates: number) =>
    Toolkit.make(
      Tool.make("t", {
        description: "",
        run: (_, { progress }) =>
          Effect.forEach(Array.from({ length: updates }), (_, i) => progress(i), { discard: true })
      })
    )

  it.effect("tell each call's story, and end it exactly once", () =>
    Effect.gen(function* () {
      const flaky = Tool.make("t", {
        description: "",
        readOnly: true,
        run: (_, { attempt, progress }) =>
          Effect.zipRight(progress(attempt), attempt === 1 ? Effect.fail("busy") : Effect.void)
      }).pipe(Tool.retry(Schedule.once))
      const events = Chunk.toArray(
        yield* Stream.runCollect(Batch.stream(Toolkit.make(flaky), [call("t", {}, "a"), call("nope")]))
      )
      expect(events.filter(({ index }) => index === 0)).toMatchObject([
        { _tag: "Started", callId: "a", toolName: "t" },
        { _tag: "Progress", update: 1 },
        { _tag: "Retrying", attempt: 2, cause: Cause.fail("busy") },
        { _tag: "Progress", update: 2 },
        { _tag: "Ended", outcome: { _tag: "Success" } }
      ])
      expect(events.filter(({ index }) => index === 1).map(({ _tag }) => _tag)).toEqual(["Ended"])
    })
  )

  it.scoped("do not wait for an absent reader, and keep only the latest updates for it", () =>
    Effect.gen(function* () {
      const batch = yield* Batch.start(chatty(20_000), [call("t")])
      yield* batch.await
      for (let reader = 0; reader < 2; reader++) {
        const events = Chunk.toArray(yield* Stream.runCollect(batch.events))
        expect(events).toHaveLength(258)
        expect([events[0], ...events.slice(-2)]).toMatchObject([
          { _tag: "Started" },
          { update: 19_999 },
          { _tag: "Ended" }
        ])
      }
    })
  )

  it.scoped("do not wait for a slow reader, and all reach one that keeps up", () =>
    Effect.gen(function* () {
      const batch = yield* Batch.start(chatty(1000), [call("t")])
      yield* Effect.fork(Stream.runForEach(batch.events, () => Effect.never))
      const fast = yield* Effect.fork(Stream.runCount(batch.events))
      expect((yield* batch.await).map(kind)).toEqual(["Success"])
      expect(yield* Fiber.join(fast)).toBe(1002)
    })
  )

  it.scoped("ignore a promise that reports after its call has ended", () =>
    Effect.gen(function* () {
      let late = (_: unknown) => {}
      const tool = Tool.fromPromise("t", { description: "", run: (_, { progress }) => void (late = progress) })
      const batch = yield* Batch.start(Toolkit.make(tool), [call("t")])
      yield* batch.await
      late("still here")
      expect(Chunk.toArray(yield* Stream.runCollect(batch.events)).map(({ _tag }) => _tag)).toEqual([
        "Started",
        "Ended"
      ])
    })
  )
})

describe("all and catchTags", () => {
  const { tool, toolkit } = setUp()
  const ok = Tool.call(tool, {}, { callId: "ok" })
  const fails = Tool.call(tool, { ends: "fail" }, { callId: "no" })

  it.effect("all keeps the shape, and every failure and success when it fails", () =>
    Effect.gen(function* () {
      expect(yield* Batch.all([ok, Effect.map(ok, (id) => id.length)])).toEqual(["ok", 2])
      expect(yield* Batch.all({ a: ok })).toEqual({ a: "ok" })
      const error = yield* Effect.flip(Batch.all({ a: fails, b: ok, c: fails, d: Effect.die("bug") }))
      expect(error.outcomes.map(kind)).toEqual(["ToolExecutionError", "Success", "ToolExecutionError"])
      expect(error.partial).toEqual({ b: "ok" })
      expect([error.failures.length, ...Cause.defects(error.cause)]).toEqual([2, "bug"])
    })
  )

  it.effect("all fails fast on a member's failure, and not on one that the member handles", () =>
    Effect.gen(function* () {
      const options = { failFast: true, concurrency: 1 }
      expect(yield* Batch.all([Effect.orElseSucceed(fails, () => 0), ok], options)).toEqual([0, "ok"])
      const { message, outcomes } = yield* Effect.flip(Batch.all([fails, ok, Effect.void], options))
      expect([message.slice(0, 6), outcomes[1]]).toMatchObject(["1 of 3", { _tag: "Interrupted", started: false }])
    })
  )

  const three = Batch.run(toolkit, [
    call("nope", {}, "a"),
    call("t", {}, "b"),
    call("t", { ends: "fail" }, "c"),
    call("gone", {}, "d")
  ])

  it.effect("catchTags sees every member, and passes on those without a handler", () =>
    Effect.gen(function* () {
      const seen: Array<string> = []
      const partly = three.pipe(
        Batch.catchTags({
          ToolNotFound: ({ toolName }) =>
            Effect.sync(() => {
              seen.push(toolName)
              return toolName
            })
        })
      )
      const error = yield* Effect.flip(partly)
      expect(seen).toEqual(["nope", "gone"])
      expect([...Cause.failures(error.cause)].map(({ callId }) => callId)).toEqual(["c"])
      expect(error.outcomes).toHaveLength(4)
      expect(yield* Batch.catchTags(partly, { ToolExecutionError: () => Effect.succeed(0) })).toMatchObject([
        "nope",
        { value: "b" },
        0,
        "gone"
      ])
    })
  )

  it.effect("catchTags keeps a handler's own failure beside the unhandled ones", () =>
    Effect.gen(function* () {
      const error = yield* Effect.flip(
        three.pipe(Batch.catchTags({ ToolNotFound: ({ callId }) => Effect.fail(`mine ${callId}`) }))
      )
      expect(error.failures).toMatchObject(["mine a", { callId: "c" }, "mine d"])
    })
  )

  it.effect("catchTags fills a record, and needs a handler to fill an interrupted place", () =>
    Effect.gen(function* () {
      const batch = Batch.all({ a: fails, b: Tool.call(tool, { after: 9 }) }, { failFast: true })
      const ToolExecutionError = () => Effect.succeed("handled")
      expect(Exit.isInterrupted(yield* Effect.exit(Batch.catchTags(batch, { ToolExecutionError })))).toBe(true)
      expect(yield* Batch.catchTags(batch, { ToolExecutionError, Interrupted: () => Effect.succeed(null) })).toEqual({
        a: "handled",
        b: null
      })
    })
  )
})
