/** Tools that call tools. */
import { expect, it } from "@effect/vitest"
import { Cause, Data, Effect, Exit, FastCheck as fc, Fiber, Schedule, Schema, Stream, TestClock } from "effect"
import { Batch, Tool, ToolExecutionError, Toolkit } from "effect-toolcall"
import { Agent } from "effect-toolcall/agent"
import { ScriptedModel } from "effect-toolcall/testing"
import { call, captureLogs, errorOf, kind, once, SECRET, seeded, silent, within } from "../support/core.ts"
import { inVirtualTime } from "../support/virtual-time.ts"

class Full extends Schema.TaggedError<Full>()("Full", { ward: Schema.String }) {}
class Hidden extends Data.TaggedError("Hidden")<{ readonly message: string }> {}

const description = ""
const making = <A, E>(name: string, run: (call: Tool.Call) => Effect.Effect<A, E>, options: object = {}) =>
  Tool.make(name, { description, ...options, run: (_, own) => run(own) })

const causeOf = <A, E, R>(effect: Effect.Effect<A, E, R>) => silent(Effect.cause(effect))
const full = new Full({ ward: "a" })
const admit = making("admit", () => Effect.fail(full), { failure: Full })

it.effect("the model reads an inner failure only if it is unwrapped, and the outer tool declares it", () =>
  Effect.gen(function* () {
    const unwrapped = () => Tool.unwrapReason(Tool.call(admit))
    expect((yield* once(making("t", unwrapped, { failure: Full }))).text).toBe('Error: {"ward":"a","_tag":"Full"}')
    expect((yield* once(making("t", unwrapped))).text).toContain("failed unexpectedly")
    expect((yield* once(making("t", () => Tool.call(admit), { failure: Full }))).text).toContain("failed unexpectedly")
  })
)

it.effect("unwrapping keeps parallel failures and a finalizer's defect, and makes a defect of a throw", () =>
  Effect.gen(function* () {
    const both = Cause.parallel(Cause.fail(full), Cause.fail("second"))
    const messy = making("messy", () => Effect.ensuring(Effect.failCause(both), Effect.die("finalizer")))
    const cause = yield* causeOf(Tool.unwrapReason(Tool.call(messy)))
    expect([[...Cause.failures(cause)], [...Cause.defects(cause)]]).toEqual([[full, "second"], ["finalizer"]])

    const rejects = Tool.fromPromise("rejects", { description, run: () => Promise.reject(full) })
    expect(yield* causeOf(Tool.unwrapReason(Tool.call(rejects)))).toEqual(Cause.die(full))
    const stops = making("stops", () => Effect.interrupt)
    expect(Cause.isInterruptedOnly(yield* causeOf(Tool.unwrapReason(Tool.call(stops))))).toBe(true)
    const refused = yield* Effect.flip(Tool.unwrapReason(Tool.call(admit, { stray: 1 } as never)))
    expect(refused).toHaveProperty("_tag", "InvalidToolArgs")
    const fields = { toolName: "t", callId: "c", retried: [], declared: true, ref: "" }
    const byHand = new ToolExecutionError({ ...fields, reason: full, cause: Cause.empty })
    expect(yield* Effect.flip(Tool.unwrapReason(Effect.fail(byHand)))).toBe(full)
  })
)

it.effect("unwrapping a batch leaves each reason in its member's place, for catchTags", () =>
  Effect.gen(function* () {
    const [ok, bug] = [making("ok", () => Effect.succeed(1)), making("bug", () => Effect.die("bug"))]
    const batch = Batch.all({ first: Tool.call(ok), second: Tool.call(admit) })
    const before = yield* Effect.flip(batch)
    const after = yield* Effect.flip(Tool.unwrapReason(Effect.fail(before)))
    expect([after.failures, [...Cause.failures(after.cause)]]).toEqual([[full], [full]])
    expect(after.partial).toBe(before.partial)
    expect(after.outcomes).toBe(before.outcomes)
    const recover = Batch.catchTags({ Full: ({ ward }: Full) => Effect.succeed(ward) })
    expect(yield* recover(Tool.unwrapReason(batch))).toEqual({ first: 1, second: "a" })

    const withBug = Tool.unwrapReason(Batch.run(Toolkit.make(admit, bug), [call("bug"), call("admit")]))
    expect([...Cause.defects(yield* causeOf(recover(withBug)))]).toEqual(["bug"])
  })
)

it.effect("a call under a parent has the same key on each attempt, in any order, and equal calls have their own", () =>
  Effect.gen(function* () {
    const seen: Array<Record<string, Array<string>>> = []
    const input = Schema.Struct({ tags: Schema.Set(Schema.String), pin: Schema.Redacted(Schema.String) })
    const inner = Tool.make("inner", {
      description,
      input,
      run: (_, { idempotencyKey }) => Effect.succeed(idempotencyKey)
    })
    const inputs = { a: [["x"], "1"], b: [["y"], "1"], c: [["x"], "2"] } as const
    const outer = making(
      "outer",
      (parent) =>
        Effect.gen(function* () {
          const keys: Record<string, Array<string>> = { a: [], b: [], c: [] }
          for (const name of parent.attempt === 1 ? (["a", "b", "a", "c"] as const) : (["c", "a", "a", "b"] as const)) {
            const [tags, pin] = inputs[name]
            keys[name]!.push(
              yield* Tool.call(inner, Schema.decodeSync(input)({ tags, pin }), { parent: { ...parent } })
            )
          }
          seen.push(keys)
          if (parent.attempt === 1) return yield* Effect.fail("again")
        }),
      { idempotent: true }
    ).pipe(Tool.retry(Schedule.once))
    yield* Tool.call(outer)
    yield* Tool.call(outer)
    expect(seen[1]).toEqual(seen[0])
    expect(new Set([seen[0], seen[2]].flatMap((keys) => Object.values(keys!).flat())).size).toBe(8)
  })
)

it.effect("a derived key stays what it is, since a resumed run must find it again", () =>
  Effect.gen(function* () {
    const inner = making("inner", ({ idempotencyKey }) => Effect.succeed(idempotencyKey))
    const outer = making("outer", (parent) => Tool.call(inner, {}, { parent }))
    expect(yield* Tool.call(outer, {}, { idempotencyKey: "k" })).toMatchInlineSnapshot(`"gvs0TImbZroq5xkQrQUl-1"`)
  })
)

it.live("progress and attachments go up to a parent of either kind, and only to a parent", () =>
  Effect.gen(function* () {
    const picture = { mediaType: "image/png", data: "iVBORw0KGgo=" }
    const inner = making("inner", (own) => Effect.zipRight(own.progress("half"), own.attach(picture)))
    const middle = making("middle", (parent) => Batch.all([Tool.call(inner, {}, { parent })]))
    const toolkit = Toolkit.make(
      making("effect", (parent) => Tool.call(middle, {}, { parent })),
      Tool.fromPromise("promise", {
        description,
        run: (_, parent) => Effect.runPromise(Tool.call(inner, {}, { parent }))
      }),
      making("untied", () => Tool.call(inner))
    )
    for (const [name, updates, media] of [
      ["effect", ["half"], [picture]],
      ["promise", ["half"], [picture]],
      ["untied", [], []]
    ] as const) {
      const events = [...(yield* Stream.runCollect(Batch.stream(toolkit, [call(name)])))]
      expect(events.flatMap((event) => (event._tag === "Progress" ? [event.update] : []))).toEqual(updates)
      expect(events.at(-1)).toMatchObject({ outcome: { _tag: "Success", media } })
    }
  })
)

it.live("the deadline of a Promise parent stops its inner call", () =>
  Effect.gen(function* () {
    const stopped = yield* Effect.makeLatch()
    const inner = making("inner", () => Effect.onInterrupt(Effect.never, () => stopped.open))
    const outer = Tool.fromPromise("outer", {
      description,
      timeout: 5,
      run: (_, parent) => Effect.runPromise(Tool.call(inner, {}, { parent }))
    })
    expect(kind(yield* once(outer))).toBe("ToolTimeout")
    yield* stopped.await
  })
)

it.effect("a parent that is no call is a defect that names the tool", () =>
  Effect.map(causeOf(Tool.call(admit, {}, { parent: "key" as never })), (cause) =>
    expect(Cause.pretty(cause)).toContain('`parent` of a call to "admit"')
  )
)

const leaky = making("leaky", () => Effect.ensuring(Effect.never, Effect.die("finalizer")))
const leakyKit = Toolkit.make(leaky)
const routes: Array<[string, Effect.Effect<unknown, unknown>, number]> = [
  ["Tool.call", Tool.call(leaky), 1],
  ["Batch.run", Batch.run(leakyKit, [call("leaky"), call("leaky")]), 2],
  ["Batch.settle", Batch.settle(leakyKit, [call("leaky")]), 1],
  ["Batch.all", Batch.all([Tool.call(leaky), Tool.call(leaky)]), 2],
  ["Batch.all of one", Batch.all([Tool.call(leaky)]), 1],
  [
    "Agent.run",
    Effect.provide(
      Agent.run({ toolkit: leakyKit, prompt: "Go." }),
      ScriptedModel.layer([{ calls: [{ name: "leaky" }] }])
    ),
    1
  ]
]

it.effect.each(routes)(
  "a finalizer's defect reaches an interrupted caller, and an outer deadline: %#",
  ([, route, n]) =>
    Effect.gen(function* () {
      const fiber = yield* Effect.fork(silent(route))
      yield* TestClock.adjust(1)
      const exit = yield* Fiber.interrupt(fiber)
      const defects = Array.from({ length: n }, () => "finalizer")
      expect(Exit.isInterrupted(exit) && Exit.isFailure(exit) && [...Cause.defects(exit.cause)]).toEqual(defects)
      const outcome = yield* within("1 second")(once(making("outer", () => route, { timeout: "1 second" })))
      expect([kind(outcome), [...Cause.defects(errorOf(outcome).cleanup)]]).toEqual(["ToolTimeout", defects])
    })
)

it.effect("a handler's log lines name the innermost call, and keep the caller's annotations", () =>
  Effect.gen(function* () {
    const { capture, lines } = captureLogs()
    const inner = making("inner", () => Effect.log("inside"))
    const outer = making("outer", () => Effect.zipRight(Tool.call(inner, {}, { callId: "i" }), Effect.log("after")))
    const batch = Batch.run(Toolkit.make(outer), [call("outer", {}, "o\n")])
    yield* capture(Effect.annotateLogs(Effect.zipRight(batch, Effect.log("done")), { user: "u" }))
    expect(lines.map(({ annotations, message }) => [message, annotations])).toEqual([
      ["inside", { user: "u", tool: "inner", callId: "i" }],
      ["after", { user: "u", tool: "outer", callId: "o\\n" }],
      ["done", { user: "u" }]
    ])
  })
)

interface Node {
  readonly ending: "returns" | "declared" | "hidden" | "dies" | "interrupts"
  readonly declares: boolean
  readonly unwraps: boolean
  readonly waits: number
  readonly children: ReadonlyArray<Node>
}

const nodes = (depth: number): fc.Arbitrary<Node> =>
  fc.record({
    ending: fc.constantFrom("returns", "returns", "returns", "declared", "hidden", "dies", "interrupts"),
    declares: fc.boolean(),
    unwraps: fc.boolean(),
    waits: fc.nat(3),
    children: depth === 1 ? fc.constant([]) : fc.array(nodes(depth - 1), { maxLength: 3 })
  })

/** Each node calls its children together, and ends in its own way whatever came of them. */
const grow = (root: Node) => {
  const raised = new Set<string>()
  const keys = new Map<string, Array<string>>()
  let round = 1
  const toolOf = (node: Node, path: string): Tool.Tool<string, Record<string, never>, unknown, unknown> => {
    const children = node.children.map((child, at) => toolOf(child, `${path}_${at}`))
    const raise = (cause: Cause.Cause<unknown>) => Effect.suspend(() => raised.add(path) && Effect.failCause(cause))
    const end = {
      returns: Effect.void,
      declared: raise(Cause.fail(new Full({ ward: path }))),
      hidden: raise(Cause.fail(new Hidden({ message: `${SECRET} ${path}` }))),
      dies: raise(Cause.die(new Error(`${SECRET} ${path}`))),
      interrupts: Effect.interrupt
    }[node.ending]
    const run = (parent: Tool.Call) =>
      Effect.gen(function* () {
        keys.set(path, [...(keys.get(path) ?? []), parent.idempotencyKey])
        yield* Effect.sleep(node.waits)
        const batch = Batch.all(
          (round === 1 ? children : children.toReversed()).map((child) => Tool.call(child, {}, { parent }))
        )
        const below = yield* Effect.cause(node.unwraps ? Tool.unwrapReason(batch) : batch)
        const cause = Cause.parallel(yield* Effect.cause(end), below)
        if (!Cause.isEmpty(cause)) return yield* Effect.failCause(cause)
      })
    return making(path, run, { idempotent: true, failure: node.declares ? Full : undefined })
  }
  const twice = Tool.use(toolOf(root, "n"), (next) =>
    Effect.exit(next).pipe(
      Effect.tap(() => {
        round += 1
      }),
      Effect.zipRight(next)
    )
  )
  return { keys, raised, tool: twice }
}

/** The nodes whose failures are somewhere in the cause, however deep. */
const pathsIn = (cause: Cause.Cause<any>): Array<string> =>
  [...Cause.failures(cause), ...Cause.defects(cause)].flatMap((error: any) =>
    Cause.isCause(error.cause) ? pathsIn(error.cause) : (error.ward ?? error.message.split(" ")[1])
  )

it.live.prop(
  "in any tree of calls no failure is lost, nothing undeclared reaches the model, and keys are stable",
  [nodes(4)],
  ([root]) =>
    Effect.gen(function* () {
      const { keys, raised, tool } = grow(root)
      const outcome = yield* inVirtualTime(once(tool))
      const found = outcome._tag === "Failure" ? pathsIn(errorOf(outcome).cause) : []
      expect(found.toSorted()).toEqual([...raised].toSorted())
      expect(outcome.text).not.toContain(SECRET)
      expect(outcome.text.includes("Full")).toBe(root.declares && root.ending === "declared")
      for (const [first, ...later] of keys.values()) expect(later).toEqual([first])
      expect(new Set([...keys.values()].flat()).size).toBe(keys.size)
    }),
  seeded(150)
)

it.live.prop(
  "wherever a tree of calls is interrupted, its caller gets the defect of every finalizer that ran",
  [nodes(4), fc.nat(8)],
  ([root, after]) =>
    Effect.gen(function* () {
      const finalized: Array<string> = []
      const toolOf = (node: Node, path: string): Tool.Tool<string, Record<string, never>, unknown, unknown> => {
        const calls = node.children.map((child, at) => Tool.call(toolOf(child, `${path}_${at}`)))
        const finalizer = Effect.zipRight(
          Effect.sync(() => finalized.push(path)),
          Effect.die(path)
        )
        const work = Effect.all([Effect.sleep(node.waits), Batch.all(calls), Effect.never])
        return making(path, () => (node.ending === "dies" ? Effect.ensuring(work, finalizer) : work))
      }
      const exit = yield* Effect.fork(silent(Tool.call(toolOf(root, "n")))).pipe(
        Effect.flatMap((fiber) => Effect.zipRight(Effect.sleep(after + 1), Fiber.interrupt(fiber))),
        inVirtualTime
      )
      const defects = Exit.isFailure(exit) ? [...Cause.defects(exit.cause)].map(String) : ["it was not interrupted"]
      expect(defects.toSorted()).toEqual(finalized.toSorted())
    }),
  seeded(100)
)
