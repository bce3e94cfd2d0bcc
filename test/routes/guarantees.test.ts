import { expect, it } from "@effect/vitest"
import { Cause, Chunk, Effect, Exit, FastCheck as fc, Schedule, Schema, Stream } from "effect"
import { Batch, Tool, Toolkit } from "effect-toolcall"
import { kind, SECRET, seeded, silent } from "../support/core.ts"
import { inVirtualTime } from "../support/virtual-time.ts"

const endings = {
  succeed: "Success",
  declared: "ToolExecutionError",
  undeclared: "ToolExecutionError",
  die: "ToolExecutionError",
  middleware: "ToolExecutionError",
  badOutput: "InvalidToolOutput",
  hang: "ToolTimeout",
  selfInterrupt: "Interrupted",
  badJson: "InvalidToolArgs",
  unknown: "ToolNotFound"
} as const

const plans = fc.array(
  fc.record({
    ending: fc.constantFrom(...(Object.keys(endings) as Array<keyof typeof endings>)),
    policy: fc.constantFrom("plain", "exclusive", "locked", "retried"),
    key: fc.constantFrom("x", "y"),
    takes: fc.nat(5),
    id: fc.nat(3)
  }),
  { maxLength: 12, size: "max" }
)
const options = fc.record({ concurrency: fc.constantFrom(1, 2, 3, 64), failFast: fc.constantFrom(false, false, true) })
type Plans = typeof plans extends fc.Arbitrary<infer A> ? A : never

const world = (planned: Plans, concurrency: number) => {
  const runs = planned.map(() => 0)
  const active = new Set<number>()
  const order: Array<number> = []
  const violations: Array<string> = []
  const conflict = (a: Plans[number], b: Plans[number]) =>
    a.policy === "exclusive" ||
    b.policy === "exclusive" ||
    (a.policy === "locked" && b.policy === "locked" && a.key === b.key)
  const make = (name: string) =>
    Tool.make(name, {
      description: "",
      input: Schema.Struct({ i: Schema.Number }),
      failure: Schema.Literal("declared"),
      timeout: "100 millis",
      idempotent: name === "retried",
      run: ({ i }): Effect.Effect<unknown, unknown> => {
        const plan = planned[i]!
        const end: Partial<Record<string, Effect.Effect<unknown, unknown>>> = {
          declared: Effect.fail("declared"),
          undeclared: Effect.fail({ token: SECRET }),
          die: Effect.die(new Error(SECRET)),
          badOutput: Effect.succeed({ n: 1n, token: SECRET }),
          hang: Effect.never,
          selfInterrupt: Effect.interrupt
        }
        const enter = Effect.sync(() => {
          if ([...active].some((other) => conflict(plan, planned[other]!))) violations.push(`${i} overlaps`)
          if (order.some((other) => other > i && conflict(plan, planned[other]!)))
            violations.push(`${i} is out of order`)
          if (active.add(i).size > concurrency) violations.push(`${i} is over the limit`)
          order.push(i)
          runs[i]!++
        })
        const leave = Effect.zipRight(
          Effect.sleep(1),
          Effect.sync(() => active.delete(i))
        )
        return Effect.acquireUseRelease(
          enter,
          () => Effect.zipRight(Effect.sleep(plan.takes), end[plan.ending] ?? Effect.succeed(i)),
          () => leave
        )
      }
    }).pipe(
      Tool.use((next, { input }) => {
        if (planned[input.i]!.ending === "middleware") throw new Error(SECRET)
        return next
      })
    )
  const toolkit = Toolkit.make(
    make("plain"),
    Tool.exclusive(make("exclusive")),
    Tool.lockBy(make("locked"), ({ i }) => planned[i]!.key),
    Tool.retry(make("retried"), Schedule.once)
  )
  const calls = planned.map(({ ending, id, policy }, i) => ({
    id: `c${id}`,
    name: ending === "unknown" ? "nope" : policy,
    arguments: ending === "badJson" ? `{"i":${i}` : `{"i":${i}}`
  }))
  return { active, calls, runs, toolkit, violations }
}

it.live.prop(
  "any mix, interrupted at any time, keeps the five guarantees",
  [plans, options, fc.option(fc.nat(120), { freq: 3 })],
  ([planned, settings, interruptAt]) =>
    Effect.gen(function* () {
      const { active, calls, runs, toolkit, violations } = world(planned, settings.concurrency)
      const batch = yield* Batch.start(toolkit, calls, settings)
      const outcomes = yield* interruptAt === null ? batch.await : Effect.delay(batch.interrupt, interruptAt)

      expect([...active]).toEqual([])
      expect(violations).toEqual([])
      expect(outcomes.map(({ callId, toolName }) => [callId, toolName])).toEqual(
        calls.map(({ id, name }) => [id, name])
      )
      outcomes.forEach((outcome, i) => {
        const mayBeStopped = interruptAt !== null || settings.failFast
        if (!mayBeStopped || outcome._tag !== "Interrupted") expect(kind(outcome)).toBe(endings[planned[i]!.ending])
        if (outcome._tag === "Success") expect([outcome.value, runs[i]]).toEqual([i, 1])
        if (outcome._tag === "Interrupted" && !outcome.started) expect(runs[i]).toBe(0)
        expect(runs[i]).toBeLessThanOrEqual(planned[i]!.policy === "retried" ? 2 : 1)
        expect(outcome.text).not.toContain(SECRET)
      })
      const events = Chunk.toArray(yield* Stream.runCollect(batch.events))
      outcomes.forEach((outcome, i) => {
        const own = events.filter(({ index }) => index === i)
        expect(own.filter(({ _tag }) => _tag === "Ended")).toEqual([own.at(-1)])
        expect(own.at(-1)).toHaveProperty("outcome", outcome)
      })
    }).pipe(Effect.scoped, silent, inVirtualTime),
  seeded(250)
)

it.live.prop(
  "the Cause of a batch holds exactly its failures",
  [plans, options],
  ([planned, settings]) =>
    Effect.gen(function* () {
      const { calls, toolkit } = world(planned, settings.concurrency)
      const exit = yield* Effect.exit(Batch.run(toolkit, calls, settings))
      const expected = planned.map(({ ending }) => endings[ending])
      if (expected.every((tag) => tag === "Success")) return void expect(Exit.isSuccess(exit)).toBe(true)
      if (expected.every((tag) => tag === "Success" || tag === "Interrupted"))
        return void expect(Exit.isInterrupted(exit)).toBe(true)
      const { cause, failures, outcomes } = yield* Effect.flip(exit)
      const errors = outcomes.flatMap((outcome) => (outcome._tag === "Failure" ? [outcome.error] : []))
      expect(outcomes).toHaveLength(calls.length)
      expect(failures).toEqual(errors)
      expect([...Cause.failures(cause)]).toEqual(errors)
      expect([Cause.isDie(cause), Cause.isInterrupted(cause)]).toEqual([false, false])
    }).pipe(silent, inVirtualTime),
  seeded(100)
)

it.live.prop(
  "no handler outlives a batch whose caller is interrupted",
  [plans, options, fc.nat(20)],
  ([planned, settings, interruptAt]) =>
    Effect.gen(function* () {
      const { active, calls, runs, toolkit } = world(planned, settings.concurrency)
      yield* Effect.timeoutOption(Batch.settle(toolkit, calls, settings), interruptAt)
      const before = [...runs]
      expect([...active]).toEqual([])
      yield* Effect.sleep(1000)
      expect(runs).toEqual(before)
    }).pipe(silent, inVirtualTime),
  seeded(100)
)
