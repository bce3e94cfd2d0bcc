import { inspect } from "node:util"
import { expect, it } from "@effect/vitest"
import {
  Cause,
  Context,
  Data,
  Deferred,
  Effect,
  FastCheck as fc,
  RateLimiter,
  Redacted,
  Schedule,
  Schema
} from "effect"
import { Tool, Toolkit } from "effect-toolcall"
import { checkToolkit } from "effect-toolcall/testing"
import { SECRET } from "../support/core.ts"

class Refused extends Schema.TaggedError<Refused>()("Refused", { why: Schema.String }) {}
class Outage extends Data.TaggedError("Outage") {}
class Db extends Context.Tag("Db")<Db, { rows: Map<string, number>; log: Array<number> }>() {}

const description = ""
const input = Schema.Struct({ n: Schema.Int.pipe(Schema.between(0, 1000)) })
const realWait = (millis: number) => Effect.promise(() => new Promise((resolve) => setTimeout(resolve, millis)))
const withDb = Effect.provideServiceEffect(
  Db,
  Effect.sync(() => ({ rows: new Map(), log: [] }))
)

/** It does `then` for any `n` above 40. */
const above40 = <const Name extends string, E, R>(
  name: Name,
  then: (n: number, call: Tool.Call) => Effect.Effect<unknown, E, R>,
  options: object = {}
) =>
  Tool.make(name, {
    description,
    input,
    failure: Refused,
    ...options,
    run: ({ n }, call) => (n > 40 ? then(n, call) : Effect.succeed<unknown>(n))
  })

const dies = above40("dies", () => Effect.die(new Error(`no route to ${SECRET}`)))

const planted = Toolkit.make(
  dies,
  above40("diesBelow", (n) => Tool.call(dies, { n })),
  above40("rejects", () => Effect.tryPromise(() => Promise.reject(new Error("no")))),
  above40("invalid", () => Effect.succeed(Number.NaN)),
  above40("hangs", () => Effect.never),
  above40("stops", () => Effect.interrupt),
  above40("undeclared", () => new Outage()),
  Tool.make("hopeless", { description, input, failure: Refused, run: () => new Refused({ why: "no" }) }),
  above40("leaks", () => new Refused({ why: `bad key ${SECRET}` })),
  above40("writes", (n) => Effect.map(Db, ({ rows }) => void rows.set(`seen ${n}`, 1)), { readOnly: true }),
  above40("repeats", (n) => Effect.map(Db, ({ log }) => log.push(n)), { idempotent: true })
)

const suspect = Toolkit.make(
  above40("declares", () => new Refused({ why: "too many" })),
  above40("sleeps", () => Effect.timeout(Effect.sleep("4 minutes"), "1 hour")),
  above40("awaits", () => Effect.timeout(realWait(2), "5 seconds"), { timeout: "10 seconds" }),
  above40("retries", (_, { attempt }) => (attempt < 4 ? new Outage() : Effect.void), { idempotent: true }).pipe(
    Tool.retry(Schedule.exponential("1 second"))
  ),
  above40("catches", (n) => Effect.ignore(Tool.call(dies, { n }))),
  above40("keyed", (n, { idempotencyKey }) => Effect.map(Db, ({ rows }) => void rows.set(idempotencyKey, n)), {
    idempotent: true
  }),
  above40("appends", (n) => Effect.map(Db, ({ log }) => log.push(n))),
  above40("reads", () => Effect.map(Db, ({ log }) => log.length), { readOnly: true }),
  above40("usesKey", () => Effect.succeed({ key: Redacted.make(SECRET) }))
)

const strict = { strict: true, observe: Db, secrets: [Redacted.make(SECRET)] } as const

it.effect("a strict check finds and shrinks each planted problem, with no false alarm, and prints no secret", () =>
  Effect.gen(function* () {
    const failed = yield* Effect.flip(withDb(checkToolkit(Toolkit.merge(planted, suspect), strict)))
    expect(
      failed.report.problems.map(({ call, kind, toolName }) => `${toolName} ${kind} ${String(call.arguments)}`)
    ).toEqual([
      'dies Defect {"n":41}',
      'diesBelow Defect {"n":41}',
      'rejects Defect {"n":41}',
      'invalid InvalidOutput {"n":41}',
      'hangs Timeout {"n":41}',
      'stops Interrupted {"n":41}',
      'undeclared Undeclared {"n":41}',
      'hopeless NeverSucceeded {"n":0}',
      'leaks Leak {"n":41}',
      'writes NotReadOnly {"n":41}',
      'repeats NotIdempotent {"n":41}'
    ])
    expect(failed.message).toContain("no route to <redacted>")
    expect(inspect(failed, { depth: 9 }) + JSON.stringify(failed) + Cause.pretty(Cause.fail(failed))).not.toContain(
      SECRET
    )
  })
)

it.effect("a passing check gives a tally, which repeats for a seed", () =>
  Effect.gen(function* () {
    const check = (seed: number) =>
      withDb(checkToolkit(Toolkit.pick(suspect, "declares", "keyed"), { ...strict, seed }))
    const { problems, tally } = yield* check(7)
    expect([problems, tally.keyed, tally.declares["Success"]! + tally.declares["Refused"]!]).toEqual([
      [],
      { Success: 100 },
      100
    ])
    expect((yield* check(7)).tally).toEqual(tally)
    expect((yield* check(8)).tally).not.toEqual(tally)
  })
)

it.effect("one tool can have several problems, of which `allow` accepts some", () =>
  Effect.gen(function* () {
    const toolkit = Toolkit.make(above40("t", (n) => (n % 2 === 0 ? new Outage() : Effect.die("odd"))))
    const kinds = (allow = {}) =>
      Effect.map(Effect.flip(checkToolkit(toolkit, { strict: true, allow })), ({ report }) =>
        report.problems.map(({ kind }) => kind).toSorted()
      )
    expect(yield* kinds()).toEqual(["Defect", "Undeclared"])
    expect(yield* kinds({ t: ["Defect"] })).toEqual(["Undeclared"])
  })
)

it.effect.each([
  ["a promise that never settles", above40("t", () => Effect.promise(() => new Promise(() => {})))],
  ["a sleep past the deadline", above40("t", () => Effect.sleep("1 hour"))],
  ["a hang with no deadline", above40("t", () => Effect.never, { timeout: Infinity })]
] as const)("without `strict` it also ends under a TestClock: %#", ([, tool]) =>
  Effect.map(Effect.flip(checkToolkit(Toolkit.make(tool))), ({ findings, report }) =>
    expect([findings.map(({ call, error }) => [call.arguments, error._tag]), report]).toEqual([
      [['{"n":41}', "ToolTimeout"]],
      undefined
    ])
  )
)

it.scoped("waits for a slow promise, and moves the clock of a rate limiter that was built outside", () =>
  Effect.gen(function* () {
    const limit = yield* RateLimiter.make({ limit: 1, interval: "10 seconds" })
    const toolkit = Toolkit.make(
      Tool.make("slow", { description, run: () => Effect.asVoid(realWait(150)) }),
      Tool.make("limited", { description, run: () => Effect.void }).pipe(Tool.use(limit, { timed: false }))
    )
    expect((yield* checkToolkit(toolkit, { strict: true, runs: 4 })).tally).toEqual({
      slow: { Success: 4 },
      limited: { Success: 4 }
    })
  })
)

it.effect(
  "waits for a worker outside the check, for an `observe` that sleeps, and for as long as `patience` says",
  () =>
    Effect.gen(function* () {
      const asksWorker = Effect.gen(function* () {
        const answer = yield* Deferred.make<void>()
        setTimeout(() => Deferred.unsafeDone(answer, Effect.void), 5)
        yield* Effect.timeout(Deferred.await(answer), "5 seconds")
      })
      const check = (run: Effect.Effect<unknown, unknown>, patience?: number) =>
        checkToolkit(Toolkit.make(Tool.make("t", { description, readOnly: true, run: () => run })), {
          strict: true,
          runs: 2,
          observe: Effect.sleep("1 minute"),
          patience
        })
      expect((yield* check(asksWorker)).tally).toEqual({ t: { Success: 2 } })
      expect((yield* Effect.flip(check(realWait(300), 20))).message).toContain("raise `patience`")
    })
)

const never = <A, I>(schema: Schema.Schema<A, I>) => schema.pipe(Schema.filter((value) => value === "open sesame"))

it.effect.each([
  never(Schema.String),
  Schema.NonEmptyArray(Schema.Option(never(Schema.Literal("a"))).pipe(Schema.filter(() => false)))
] as Array<Schema.Schema<any>>)(
  "gives up on a filter that no made-up value passes, and names the way out: %#",
  (word) =>
    Effect.gen(function* () {
      const toolkit = Toolkit.make(
        Tool.make("cave", { description, input: Schema.Struct({ word }), run: () => Effect.void })
      )
      const [defect] = Cause.defects(yield* Effect.cause(checkToolkit(toolkit)))
      expect(defect).toBeInstanceOf(TypeError)
      expect(String(defect)).toMatch(/"cave".*`arguments`/)
    })
)

it.effect("`arguments` stands in for a schema, as JSON or as what the handler gets", () =>
  Effect.gen(function* () {
    const schema = Schema.Struct({ word: never(Schema.String), count: Schema.BigInt })
    const toolkit = Toolkit.make(Tool.make("cave", { description, input: schema, run: () => Effect.void }))
    const cave = fc.record({ word: fc.constant("open sesame"), count: fc.constantFrom<unknown>("1", 2n) })
    expect((yield* checkToolkit(toolkit, { strict: true, arguments: { cave } })).tally).toEqual({
      cave: { Success: 100 }
    })
  })
)

it.effect.each([
  [{ allow: { nope: [] } }, '"nope"'],
  [{ allow: { dies: ["Bug"] } }, '`allow` for "dies"'],
  [{ arguments: { dies: {} } }, '`arguments` for "dies"'],
  [{ secrets: [""] }, "`secrets`"],
  [{ secret: [] }, "Did you mean `secrets`"],
  [{ observe: () => 1 }, "`observe`"],
  [{ runs: 0 }, "runs"]
] as Array<[object, string]>)("refuses an option that would test less than it seems to: %#", ([options, named]) =>
  Effect.map(Effect.cause(checkToolkit(Toolkit.make(dies), { strict: true, ...options })), (cause) =>
    expect(String([...Cause.defects(cause)][0])).toContain(named)
  )
)
