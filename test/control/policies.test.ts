import { describe, expect, it } from "@effect/vitest"
import { Cause, Clock, Effect, Schedule, Schema } from "effect"
import { Batch, Tool, Toolkit } from "effect-toolcall"
import { call, errorOf, kind, once, silent, valueOf, within } from "../support/core.ts"

describe("Tool.retry", () => {
  const flaky = (failures: number, flags: object = { idempotent: true }) => {
    const seen: Array<[number, string]> = []
    const tool = Tool.make("t", {
      description: "",
      timeout: "10 seconds",
      ...flags,
      run: (_, { attempt, idempotencyKey }) =>
        seen.push([attempt, idempotencyKey]) <= failures ? Effect.fail(`fault ${attempt}`) : Effect.succeed("ok")
    })
    return { seen, tool }
  }

  it.effect("runs again after a passing fault, under the same key", () =>
    Effect.gen(function* () {
      const { seen, tool } = flaky(1)
      expect(valueOf(yield* once(tool.pipe(Tool.retry(Schedule.recurs(2)))))).toBe("ok")
      expect(seen).toEqual([
        [1, seen[0]![1]],
        [2, seen[0]![1]]
      ])
    })
  )

  it("is refused for a tool that is not safe to repeat", () => {
    expect(() => Tool.retry(flaky(1, {}).tool, Schedule.once)).toThrow(/side effect of "t".*idempotent/)
    expect(Tool.retry(flaky(1, { readOnly: true }).tool, Schedule.once).name).toBe("t")
  })

  it.effect("keeps the failure of every attempt, also when the deadline ends them", () =>
    Effect.gen(function* () {
      const error = errorOf(yield* once(Tool.retry(flaky(9).tool, Schedule.recurs(2))))
      expect([...error.retried.map(Cause.squash), error.reason]).toEqual(["fault 1", "fault 2", "fault 3"])
      const late = errorOf(
        yield* once(Tool.retry(flaky(9).tool, Schedule.spaced("4 seconds"))).pipe(within("10 seconds"))
      )
      expect([late._tag, ...late.retried.map(Cause.squash)]).toEqual(["ToolTimeout", "fault 1", "fault 2", "fault 3"])
    })
  )

  it.effect("retries a rejected promise, but not an abort or an Effect's defect", () =>
    Effect.gen(function* () {
      let runs = 0
      const options = { description: "", readOnly: true }
      const count = (tool: Tool.Tool<"t", unknown, unknown, unknown>) =>
        Effect.suspend(() => {
          runs = 0
          return Effect.map(once(Tool.retry(tool, Schedule.recurs(2))), () => runs)
        })
      expect(
        yield* count(
          Tool.fromPromise("t", {
            ...options,
            run: () => {
              runs++
              return Promise.reject(new Error("reset"))
            }
          })
        )
      ).toBe(3)
      expect(
        yield* count(
          Tool.fromPromise("t", {
            ...options,
            run: () => {
              runs++
              return Promise.reject(AbortSignal.abort().reason)
            }
          })
        )
      ).toBe(1)
      expect(
        yield* count(
          Tool.make("t", {
            ...options,
            run: () => {
              runs++
              return Effect.die("bug")
            }
          })
        )
      ).toBe(1)
    })
  )

  it.effect("cannot be had through middleware by a tool that is not safe to repeat", () =>
    Effect.gen(function* () {
      const { seen, tool } = flaky(1, {})
      const error = errorOf(yield* once(Tool.use(tool, (next) => Effect.retry(next, Schedule.forever))))
      expect(seen).toHaveLength(1)
      expect(error.message).toContain("not safe to repeat")
      expect(error.retried.map(Cause.squash)).toEqual(["fault 1"])
    })
  )
})

describe("order", () => {
  const input = Schema.Struct({ key: Schema.optionalWith(Schema.String, { default: () => "" }), takes: Schema.Number })
  /** Gives the second at which it started. */
  const timed = <const Name extends string>(name: Name) =>
    Tool.make(name, {
      description: "",
      input,
      run: ({ takes }) =>
        Effect.zipLeft(
          Effect.map(Clock.currentTimeMillis, (now) => now / 1000),
          Effect.sleep(takes * 1000)
        )
    })
  const write = timed("write").pipe(Tool.lockBy(({ key }) => key))
  const toolkit = Toolkit.make(
    timed("plain"),
    Tool.exclusive(timed("alone")),
    write,
    timed("read").pipe(Tool.lockBy(({ key }) => key)),
    timed("move").pipe(Tool.lockBy(({ key }) => key.split(">")))
  )
  const starts = (calls: Array<[string, unknown, string?]>, options?: Batch.Options) =>
    Batch.settle(
      toolkit,
      calls.map(([name, takes, key]) => call(name, { takes, key })),
      options
    ).pipe(
      Effect.map((outcomes) => outcomes.map((outcome) => (outcome._tag === "Success" ? outcome.value : kind(outcome))))
    )

  it.effect("an exclusive call waits for earlier calls and holds back later ones", () =>
    Effect.gen(function* () {
      const order = starts([
        ["plain", 1],
        ["plain", 3],
        ["alone", 2],
        ["alone", 1],
        ["plain", 1],
        ["plain", 1]
      ])
      expect(yield* within("1 minute")(order)).toEqual([0, 0, 3, 5, 6, 6])
    })
  )

  it.effect("an exclusive call that cannot run holds nothing back", () =>
    Effect.gen(function* () {
      expect(
        yield* within("1 minute")(
          starts([
            ["plain", 5],
            ["alone", "?"],
            ["plain", 1]
          ])
        )
      ).toEqual([0, "InvalidToolArgs", 0])
    })
  )

  it.effect("calls with one key run in call order across tools, while other keys go on", () =>
    Effect.gen(function* () {
      const order = starts([
        ["write", 3, "a"],
        ["read", 1, "a"],
        ["write", 1, "b"],
        ["move", 1, "b>a"],
        ["read", 1, "b"]
      ])
      expect(yield* within("1 minute")(order)).toEqual([0, 3, 0, 4, 5])
    })
  )

  it.effect("a call that waits for a key holds no slot", () =>
    Effect.gen(function* () {
      const order = starts(
        [
          ["write", 5, "a"],
          ["write", 1, "a"],
          ["plain", 1]
        ],
        { concurrency: 2 }
      )
      expect(yield* within("1 minute")(order)).toEqual([0, 5, 0])
    })
  )

  it.effect("a concurrency of one is call order", () =>
    Effect.gen(function* () {
      const order = starts(
        [
          ["write", 1, "a"],
          ["write", 1, "a"],
          ["plain", 1]
        ],
        { concurrency: 1 }
      )
      expect(yield* within("1 minute")(order)).toEqual([0, 1, 2])
    })
  )

  it.effect("call order holds when an earlier input is slow to decode", () =>
    Effect.gen(function* () {
      const slow = Schema.filterEffect(input, () => Effect.as(Effect.sleep("2 seconds"), true))
      const first = Tool.make("first", { description: "", input: slow, run: () => Effect.sleep("1 second") }).pipe(
        Tool.lockBy(() => "a")
      )
      const batch = Batch.run(Toolkit.make(first, write), [
        call("first", { takes: 0 }),
        call("write", { takes: 0, key: "a" })
      ])
      expect((yield* within("1 minute")(batch))[1]!.value).toBe(3)
    })
  )

  it.effect("a key holds across batches and direct calls", () =>
    Effect.gen(function* () {
      const all = Effect.all([starts([["write", 2, "a"]]), starts([["read", 2, "a"]])], { concurrency: 2 })
      expect(yield* within("1 minute")(all)).toEqual([[0], [2]])
      const direct = Effect.all(
        [1, 1].map((takes) => Tool.call(write, { key: "a", takes })),
        { concurrency: 2 }
      )
      expect(yield* within("1 minute")(direct)).toEqual([60, 61])
    })
  )

  it.effect("the holder of a key can call tools that need it, and those take turns", () =>
    Effect.gen(function* () {
      const inner = Tool.call(write, { key: "a", takes: 1 })
      const outer = Tool.make("outer", { description: "", run: () => Effect.all([inner, inner], { concurrency: 2 }) })
      expect(yield* within("1 minute")(Tool.call(Tool.lockBy(outer, () => "a")))).toEqual([0, 1])
    })
  )

  it.effect("work that outlives the holder of a key waits for that key like any other", () =>
    Effect.gen(function* () {
      const started: Array<number> = []
      const later = Effect.delay(Tool.call(write, { key: "a", takes: 1 }), "1 second").pipe(
        Effect.map((at) => started.push(at))
      )
      const outer = Tool.make("outer", { description: "", run: () => Effect.asVoid(Effect.forkDaemon(later)) })
      yield* within("1 minute")(
        Effect.zipRight(Tool.call(Tool.lockBy(outer, () => "a")), Tool.call(write, { key: "a", takes: 5 }))
      )
      expect(started).toEqual([5])
    })
  )

  it.effect("holds between the members of Batch.all", () =>
    Effect.gen(function* () {
      const members = [timed("a"), Tool.exclusive(timed("b")), timed("c")].map((tool) =>
        Tool.call(tool, { key: "", takes: 1 })
      )
      expect(yield* within("1 minute")(Batch.all(members))).toEqual([0, 1, 2])
    })
  )

  it.effect("a key function that throws fails its own call only", () =>
    Effect.gen(function* () {
      const broken = Tool.lockBy(timed("broken"), () => JSON.parse("{"))
      const batch = Batch.settle(Toolkit.make(broken, write), [
        call("broken", { takes: 0 }),
        call("write", { takes: 0 })
      ])
      expect((yield* within("1 second")(silent(batch))).map(kind)).toEqual(["ToolExecutionError", "Success"])
    })
  )
})

describe("middleware", () => {
  it.effect("nests with the last applied outermost, and the toolkit's outside the tool's", () =>
    Effect.gen(function* () {
      const log: Array<string> = []
      const named =
        (name: string) =>
        <A, E, R>(next: Effect.Effect<A, E, R>, { input, toolName }: Tool.Invocation) =>
          Effect.suspend(() => {
            log.push(`${name} ${toolName} ${JSON.stringify(input)}`)
            return next
          })
      const tool = Tool.make("t", {
        description: "",
        input: Schema.Struct({ n: Schema.NumberFromString }),
        run: () => Effect.void
      })
      const toolkit = Toolkit.make(tool.pipe(Tool.use(named("inner")), Tool.use(named("outer")))).pipe(
        Toolkit.use(named("kit"))
      )
      yield* Batch.run(toolkit, [call("t", { n: "1" })])
      expect(log).toEqual(['kit t {"n":1}', 'outer t {"n":1}', 'inner t {"n":1}'])
    })
  )

  it.effect("that throws or hangs fails its own call only", () =>
    Effect.gen(function* () {
      const toolkit = Toolkit.make(
        Tool.make("t", { description: "", timeout: "1 second", run: () => Effect.void })
      ).pipe(
        Toolkit.use((next, { callId }) =>
          callId === "throws" ? JSON.parse("{") : callId === "hangs" ? Effect.never : next
        )
      )
      const batch = Batch.settle(
        toolkit,
        ["throws", "hangs", "fine"].map((id) => call("t", {}, id))
      )
      expect((yield* within("1 second")(silent(batch as Effect.Effect<Array<any>>))).map(kind)).toEqual([
        "ToolExecutionError",
        "ToolTimeout",
        "Success"
      ])
    })
  )
})
