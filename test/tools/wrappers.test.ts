import { expect, it } from "@effect/vitest"
import { Context, Duration, Effect, Layer, RateLimiter, Schedule, Schema, Scope } from "effect"
import { Approver, Batch, Permission, Tool, Toolkit } from "effect-toolcall"
import { CodeMode } from "effect-toolcall/code-mode"
import { call, errorOf, kind, once, valueOf, within } from "../support/core.ts"

class Db extends Context.Tag("Db")<Db, string>() {}
class Gone extends Schema.TaggedError<Gone>()("Gone", {}) {}
class OverQuota extends Schema.TaggedError<OverQuota>()("OverQuota", { until: Schema.Date }) {}

const description = ""
const read = Tool.make("read", { description, run: () => Db })
const sleeping = (time: Duration.DurationInput) =>
  Tool.make("sleep", { description, timeout: "3 seconds", idempotent: true, run: () => Effect.sleep(time) })

it.effect("Toolkit.provide builds a layer for each call, and takes a context too", () =>
  Effect.gen(function* () {
    let built = 0
    const counted = Layer.sync(Db, () => `db ${(built += 1)}`)
    const calls = [call("read"), call("read")]
    const toolkit = Toolkit.make(read)
    expect((yield* Batch.run(Toolkit.provide(toolkit, counted), calls)).map(valueOf)).toEqual(["db 1", "db 2"])
    const shared = toolkit.pipe(Toolkit.provide(Context.make(Db, "one")))
    expect((yield* Batch.run(shared, calls)).map(valueOf)).toEqual(["one", "one"])
  })
)

it.effect("a handler's scope is its caller's, unless Layer.scope gives it one that ends with the call", () =>
  Effect.gen(function* () {
    const closed: Array<string> = []
    const open = Tool.make("open", {
      description,
      timeout: "1 second",
      run: (_, { callId }) =>
        Effect.zipRight(
          Effect.addFinalizer(() => Effect.sync(() => closed.push(callId))),
          Effect.never
        )
    })
    const settle = (toolkit: Toolkit.Toolkit<Tool.Tool<string, unknown, unknown, never, Scope.Scope>>, id: string) =>
      within("1 second")(Batch.settle(toolkit, [call("open", {}, id)]))
    yield* Effect.scoped(
      Effect.gen(function* () {
        yield* settle(Toolkit.provide(Toolkit.make(open), Layer.succeed(Db, "")), "the caller's")
        yield* settle(Toolkit.provide(Toolkit.make(open), Layer.scope), "its own")
        expect(closed).toEqual(["its own"])
      })
    )
    expect(closed).toEqual(["its own", "the caller's"])
  })
)

it.effect("the model reads what middleware declares, beside what the tool does, and so does a script's author", () =>
  Effect.gen(function* () {
    const over = new OverQuota({ until: new Date(0) })
    const tool = Tool.make("t", { description, failure: Gone, run: () => new Gone() })
    const declared = yield* once(Tool.use(tool, () => over, { failure: OverQuota }))
    expect([declared.text, errorOf(declared).declared]).toEqual([
      'Error: {"until":"1970-01-01T00:00:00.000Z","_tag":"OverQuota"}',
      true
    ])
    expect((yield* once(Tool.use(tool, () => over))).text).toContain("failed unexpectedly")
    const toolkit = Toolkit.make(tool).pipe(Toolkit.use((next) => next, { failure: OverQuota }))
    expect((yield* Batch.settle(toolkit, [call("t")]))[0]!.text).toBe('Error: {"_tag":"Gone"}')
    expect(CodeMode.declarations(toolkit)).toMatch(/Gone[^]*\|[^]*OverQuota/)
  })
)

it.scoped("the wait for a rate limit does not count against the deadline with `timed: false`", () =>
  Effect.gen(function* () {
    const calls = [1, 2, 3].map(() => call("sleep"))
    const kindsWith = (timed: boolean) =>
      Effect.gen(function* () {
        const limit = yield* RateLimiter.make({ limit: 1, interval: "10 seconds" })
        const toolkit = Toolkit.use(Toolkit.make(sleeping("2 seconds")), limit, { timed })
        return (yield* within("1 minute")(Batch.settle(toolkit, calls))).map(kind)
      })
    expect(yield* kindsWith(false)).toEqual(["Success", "Success", "Success"])
    expect(yield* kindsWith(true)).toEqual(["Success", "ToolTimeout", "ToolTimeout"])
  })
)

const untimed =
  (middleware: (next: Effect.Effect<void>) => Effect.Effect<void>) => (tool: ReturnType<typeof sleeping>) =>
    Tool.use(tool, middleware, { timed: false })
const anHour = Effect.sleep("1 hour")
const thrice = (next: Effect.Effect<void>) =>
  Effect.repeat(next, Schedule.intersect(Schedule.recurs(2), Schedule.spaced("1 hour"))).pipe(Effect.asVoid)
const hedged = (next: Effect.Effect<void>) => Effect.all([next, next], { concurrency: 2, discard: true })

it.effect.each([
  [
    "waits before and after",
    sleeping(2900).pipe(untimed((next) => Effect.asVoid(Effect.all([anHour, next, anHour])))),
    "Success"
  ],
  ["a slow handler", sleeping(3100).pipe(untimed((next) => Effect.zipRight(anHour, next))), "ToolTimeout"],
  ["attempts that fit together", sleeping(900).pipe(untimed(thrice)), "Success"],
  ["attempts that do not", sleeping(1100).pipe(untimed(thrice)), "ToolTimeout"],
  ["two untimed layers", sleeping(900).pipe(untimed(thrice), untimed(Effect.delay("1 hour"))), "Success"],
  [
    "timed middleware outside",
    sleeping(1).pipe(
      untimed((next) => next),
      Tool.use(Effect.delay("4 seconds"))
    ),
    "ToolTimeout"
  ],
  ["a hedge outside", sleeping(3100).pipe(untimed(Effect.delay("1 hour")), Tool.use(hedged)), "ToolTimeout"]
] as Array<[string, any, string]>)("under untimed middleware only the rest counts: %#", ([, tool, expected]) =>
  Effect.map(within("1 day")(once(tool)), (outcome) => expect(kind(outcome)).toBe(expected))
)

it.effect(
  "`next` in Toolkit.use carries its services into another runtime, and one provided around it comes first",
  () =>
    Effect.gen(function* () {
      const valueUnder = (middleware: Parameters<typeof Toolkit.use<typeof read, any, never>>[1]) =>
        Batch.run(Toolkit.use(Toolkit.make(read), middleware), [call("read")]).pipe(
          Effect.provideService(Db, "the caller's"),
          Effect.map(([outcome]) => valueOf(outcome))
        )
      expect(yield* valueUnder((next) => Effect.promise(() => Effect.runPromise(next)))).toBe("the caller's")
      expect(yield* valueUnder(Effect.provideService(Db, "overridden"))).toBe("overridden")
    })
)

it.effect("withOptions gives a copy that keeps its policies, and the rules that name the original", () =>
  Effect.gen(function* () {
    const original = sleeping("2 seconds").pipe(Tool.use(Effect.tap(() => Effect.fail("wrapped"))))
    const copy = original.pipe(Tool.withOptions({ name: "nap", description: "Naps." }))
    expect([copy.name, copy.description, copy.timeout, original.name]).toEqual([
      "nap",
      "Naps.",
      original.timeout,
      "sleep"
    ])
    expect(errorOf(yield* within("2 seconds")(once(copy)))).toMatchObject({ toolName: "nap", reason: "wrapped" })
    expect(kind(yield* within("1 second")(once(Tool.withOptions(copy, { timeout: "1 second" }))))).toBe("ToolTimeout")
    const denied = Toolkit.make(copy).pipe(Permission.allowAll(Permission.deny(original)))
    expect((yield* Batch.settle(denied, [call("nap")])).map(kind)).toEqual(["ToolDenied"])
  })
)

it.each([
  [() => Tool.withOptions(read, { name: "" }), "`name`"],
  [() => Tool.withOptions(read, { description: 1 } as never), "`description`"],
  [() => read.pipe(Tool.withOptions({ timeout: 0 })), "`timeout`"],
  [() => Tool.withOptions(read, { timeout: "soon" } as never), "`timeout`"],
  [() => Tool.withOptions(read, { readOnly: true } as never), '"readOnly"'],
  [() => Tool.withOptions(read, null as never), "object"],
  [() => Tool.use(read, (next) => next, { failure: Error as never }), "`failure`"],
  [() => Toolkit.use(Toolkit.make(read), (next) => next, { timed: "no" as never }), "`timed`"],
  [() => read.pipe(Tool.use((next) => next, { timd: false } as never)), "Did you mean `timed`"],
  [() => Tool.use(read, {} as never), "function"],
  [() => Toolkit.provide(Toolkit.make(read), Db as never), "Layer or a Context"]
])("a bad option is a TypeError that names the tool and the option: %#", (write, option) => {
  expect(write).toThrow(TypeError)
  expect(write).toThrow('"read"')
  expect(write).toThrow(option)
})

it.effect("`always` clears a tool that is rebuilt unchanged, and no other of its name", () =>
  Effect.gen(function* () {
    let asked = 0
    const approver = Approver.each(() =>
      Effect.sync(() => (asked += 1)).pipe(Effect.as({ _tag: "Approve", always: true }))
    )
    const askedAfter = (options: object) => {
      const tool = Tool.make("send", { description: "Sends.", ...options, run: () => Effect.void })
      const toolkit = Toolkit.make(tool).pipe(Permission.askUnlessReadOnly())
      return Effect.map(Batch.run(toolkit, [call("send")]), () => asked)
    }
    const changes = [
      {},
      {},
      { description: "Wipes." },
      { input: Schema.Struct({ to: Schema.optional(Schema.String) }) },
      {}
    ]
    expect(yield* Effect.provide(Effect.forEach(changes, askedAfter), approver)).toEqual([1, 1, 2, 3, 3])
  })
)
