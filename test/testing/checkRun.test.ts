import { expect, it } from "@effect/vitest"
import { Cause, Context, Effect, Layer, Schema } from "effect"
import { Tool, Toolkit } from "effect-toolcall"
import { CodeMode, Sandbox } from "effect-toolcall/code-mode"
import { checkRun } from "effect-toolcall/testing"
import { kind, SECRET } from "../support/core.ts"

class Bank extends Context.Tag("Bank")<Bank, { from: number; to: number; receipts: Set<string>; open: number }>() {}

const layer = Layer.sync(Bank, () => ({ from: 100, to: 0, receipts: new Set<string>(), open: 0 }))
const invariant = () => Effect.map(Bank, ({ from, to }) => from + to === 100)
const description = ""
const input = Schema.Struct({ n: Schema.Int.pipe(Schema.between(0, 50)) })

const making = <const Name extends string, E>(
  name: Name,
  run: (n: number, call: Tool.Call) => Effect.Effect<unknown, E, Bank>,
  options: object = {}
) => Tool.make(name, { description, input, ...options, run: ({ n }, call) => run(n, call) })

const change = (from: number, to: number) =>
  Effect.map(Bank, (bank) => {
    bank.from += from
    bank.to += to
  })
const inTwoHalves = (n: number) =>
  Effect.all([change(-n, 0), Effect.sleep("1 second"), change(0, n)], { discard: true })
const look = making("look", () => Effect.map(Bank, ({ to }) => to), { readOnly: true })
const move = making("move", (n) => change(-n, n))
const charge = making(
  "charge",
  (_, { idempotencyKey }) => Effect.map(Bank, ({ receipts }) => void receipts.add(idempotencyKey)),
  { idempotent: true }
)
const pay = Tool.make("pay", { description, input: Schema.Struct({ id: Schema.String }), run: () => Effect.void })
const one = (name: string) => ({ name, arguments: { n: 1 } })

it.effect(
  "strikes before and after each handler, nested ones too, and at each sleep, with a fresh layer each time",
  () =>
    Effect.gen(function* () {
      const order = making("order", (n, parent) => Effect.delay(Tool.call(charge, { n }, { parent }), "1 minute"), {
        idempotent: true
      })
      const seen: Array<string> = []
      const { trials } = yield* checkRun(Toolkit.make(order, move), {
        steps: [[{ name: "order", arguments: { n: 1 } }], [{ name: "move", arguments: { n: 1 } }]],
        layer,
        invariant: ({ fault, outcomes }) =>
          Effect.map(Bank, ({ receipts, to }) => {
            seen.push(
              `${fault?.kind} ${fault?.toolName}: ${outcomes.map(kind as never).join()}; ${receipts.size} ${to}`
            )
            return true
          })
      })
      expect(trials).toBe(1 + 3 * 7)
      expect(seen).toMatchInlineSnapshot(`
        [
          "undefined undefined: Success,Success; 1 1",
          "interrupt order: Interrupted; 0 0",
          "interrupt order: Interrupted; 0 0",
          "interrupt charge: Interrupted; 0 0",
          "interrupt charge: Interrupted; 1 0",
          "interrupt order: Interrupted; 1 0",
          "interrupt move: Success,Interrupted; 1 0",
          "interrupt move: Success,Interrupted; 1 1",
          "defect order: ToolExecutionError,Success; 0 1",
          "defect order: ToolExecutionError,Success; 0 1",
          "defect charge: ToolExecutionError,Success; 0 1",
          "defect charge: ToolExecutionError,Success; 1 1",
          "defect order: ToolExecutionError,Success; 1 1",
          "defect move: Success,ToolExecutionError; 1 0",
          "defect move: Success,ToolExecutionError; 1 1",
          "crash order: Success,Success; 1 1",
          "crash order: Success,Success; 1 1",
          "crash charge: Success,Success; 1 1",
          "crash charge: Success,Success; 1 1",
          "crash order: Success,Success; 1 1",
          "crash move: Success,ToolOutcomeUnknown; 1 0",
          "crash move: Success,ToolOutcomeUnknown; 1 1",
        ]
      `)
    })
)

it.effect("sound tools that only look suspect pass made-up steps", () =>
  Effect.gen(function* () {
    const permits = yield* Effect.makeSemaphore(1)
    const toolkit = Toolkit.make(
      look,
      move.pipe(Tool.lockBy(() => "account")),
      making("order", (n, parent) => Effect.all([1, 2].map(() => Tool.call(charge, { n }, { parent }))), {
        idempotent: true
      }),
      making("unsafeParent", (n) => Tool.call(move, { n })),
      making("checks", (n) => Tool.call(look, { n }), { readOnly: true }),
      making("tidies", () => Effect.ensuring(Effect.sleep("1 second"), Effect.sleep("5 seconds"))),
      making("awaits", () => Effect.promise(() => new Promise((resolve) => setTimeout(resolve, 0)))),
      making("hides", () => Effect.fail(SECRET)),
      making("queues", () => Effect.void, { idempotent: true }).pipe(Tool.use(permits.withPermits(1), { timed: false }))
    )
    expect((yield* checkRun(toolkit, { layer, invariant, secrets: [SECRET] })).trials).toBeGreaterThan(300)
    expect(yield* permits.withPermitsIfAvailable(1)(Effect.void)).toHaveProperty("_tag", "Some")
  })
)

const above9 = <E>(then: (n: number, call: Tool.Call) => Effect.Effect<unknown, E, Bank>, options: object = {}) =>
  making("bad", (n, call) => (n > 9 ? then(n, call) : Effect.void), options)

it.effect.each([
  ["Invariant", { kind: "interrupt", toolName: "bad" }, above9(inTwoHalves)],
  ["Invariant", undefined, above9((n) => change(n, 0))],
  ["NoRepeat", { kind: "crash", toolName: "move" }, above9((n) => Tool.call(move, { n }), { idempotent: true })],
  ["NoRepeat", { kind: "crash", toolName: "charge" }, above9((n) => Tool.call(charge, { n }), { idempotent: true })],
  [
    "NoRepeat",
    { kind: "crash", toolName: "pay" },
    above9((_, parent) => Tool.call(pay, { id: crypto.randomUUID() }, { parent }), { idempotent: true })
  ],
  ["SafeText", undefined, above9(() => Effect.succeed({ token: SECRET }))],
  [
    "SafeText",
    { kind: "defect", toolName: "look" },
    above9((n) => Effect.mapError(Tool.call(look, { n }), () => SECRET), { exposeErrors: true })
  ],
  [
    "PromptInterrupt",
    { kind: "interrupt", toolName: "bad" },
    above9(() => Effect.uninterruptible(Effect.sleep("2 minutes")))
  ],
  [
    "PromptInterrupt",
    { kind: "interrupt", toolName: "bad" },
    above9(() => Effect.onInterrupt(Effect.sleep(1), () => Effect.never))
  ]
] as Array<[string, object | undefined, typeof look]>)(
  "finds and shrinks each way to fail: %#",
  ([broken, fault, bad]) =>
    Effect.gen(function* () {
      const failed = yield* Effect.flip(
        checkRun(Toolkit.make(look, move, bad), { layer, invariant, secrets: [SECRET], seed: 3 })
      )
      expect([failed.broken, failed.fault, failed.seed]).toEqual([broken, fault, 3])
      expect(failed.steps).toEqual([[{ name: "bad", arguments: { n: 10 } }]])
      expect(failed.message + JSON.stringify(failed)).not.toContain(SECRET)
    })
)

it.effect("a script that is replayed, and a parent that takes up where it left off, repeat nothing", () =>
  Effect.gen(function* () {
    const script = CodeMode.tool(Toolkit.make(move))
    const code = "await tools.move({ n: 1 }).catch(() => {}); await tools.move({ n: 1 }).catch(() => {})"
    const scripted = checkRun(Toolkit.make(script), {
      layer,
      invariant,
      patience: "20 seconds",
      steps: [[{ name: "run_script", arguments: { code } }]]
    })
    expect(yield* Effect.provide(scripted, Sandbox.layer({ size: 2 }))).toEqual({ trials: 19 })

    const catchesUp = making(
      "catchesUp",
      () =>
        Effect.flatMap(Bank, ({ to }) => Effect.forEach([1, 2].slice(Math.min(to, 2)), (n) => Tool.call(move, { n }))),
      { idempotent: true }
    )
    expect(
      yield* checkRun(Toolkit.make(catchesUp), { layer, steps: [[{ name: "catchesUp", arguments: { n: 1 } }]] })
    ).toEqual({ trials: 19 })
  })
)

it.effect("a crash runs no finalizer, where an interrupt and a defect do", () =>
  Effect.gen(function* () {
    const count = (by: number) => Effect.map(Bank, (bank) => void (bank.open += by))
    const holds = making("holds", () =>
      Effect.acquireUseRelease(
        count(1),
        () => Effect.sleep(1),
        () => count(-1)
      )
    )
    const options = { layer, steps: [[one("holds")]], invariant: () => Effect.map(Bank, ({ open }) => open === 0) }
    const toolkit: Toolkit.Toolkit<Tool.Tool<string, unknown, unknown, never, Bank>> = Toolkit.make(holds)
    expect(yield* checkRun(toolkit, { ...options, faults: ["interrupt", "defect"] })).toEqual({ trials: 7 })
    expect((yield* Effect.flip(checkRun(toolkit, options))).fault).toEqual({ kind: "crash", toolName: "holds" })
  })
)

it.effect("leaves out of given steps the calls that do not matter, and says where the fault struck", () =>
  Effect.gen(function* () {
    const toolkit: Toolkit.Toolkit<Tool.Tool<string, unknown, unknown, never, Bank>> = Toolkit.make(
      look,
      making("bad", inTwoHalves)
    )
    const steps = [
      [one("look"), one("look")],
      [one("bad"), one("look")]
    ]
    expect((yield* Effect.flip(checkRun(toolkit, { layer, invariant, steps }))).message).toBe(
      'Invariant was broken by the interrupt in "bad", in a sleep of its handler, with seed 1. ' +
        'The invariant did not give true.\n  step 1: bad({"n":1})'
    )
  })
)

it.effect("the layer's failure is the check's, and an invariant that throws is broken", () =>
  Effect.gen(function* () {
    const toolkit = Toolkit.make(Tool.make("t", { description, run: () => Effect.void }))
    expect(yield* Effect.flip(checkRun(toolkit, { layer: Layer.fail("down") }))).toBe("down")
    const throwing = () => Effect.sync(() => JSON.parse("{"))
    expect((yield* Effect.flip(checkRun(toolkit, { invariant: throwing }))).message).toContain("The invariant threw")
  })
)

it.effect.each([
  [{ steps: [one("look")] }, "list of turns"],
  [{ steps: [[one("lok")]] }, '"lok"'],
  [{ steps: [[{ name: "look", arguments: { m: 1 } }]] }, "No call in `steps` is valid"],
  [{ faults: ["hang"] }, "`faults`"],
  [{ invariant: Effect.succeed(true) }, "`invariant`"],
  [{ layer: Bank }, "`layer`"],
  [{ step: [] }, "Did you mean `steps`"]
] as Array<[object, string]>)("refuses options that cannot work: %#", ([options, named]) =>
  Effect.map(Effect.cause(checkRun(Toolkit.make(look), { layer, ...options })), (cause) =>
    expect(String([...Cause.defects(cause)][0])).toContain(named)
  )
)
