import { describe, expect, it } from "@effect/vitest"
import { Cause, Context, Data, Duration, Effect, Exit, Fiber, Layer, Schema, TestClock } from "effect"
import { Batch, Tool, ToolDefect, Toolkit } from "effect-toolcall"
import {
  call,
  captureLogs,
  errorOf,
  isWellFormed,
  kind,
  once,
  SECRET,
  silent,
  valueOf,
  within
} from "../support/core.ts"

class SoldOut extends Schema.TaggedError<SoldOut>()("SoldOut", { sku: Schema.String }) {}
class SqlError extends Data.TaggedError("SqlError")<{ message: string }> {}
class Db extends Context.Tag("Db")<Db, { name: string }>() {}

const returning = (value: unknown) => Tool.make("t", { description: "", run: () => Effect.succeed(value) })
const throwing = (value: unknown, exposeErrors = false) =>
  Tool.fromPromise("t", { description: "", exposeErrors, run: () => Promise.reject(value) })

describe("definitions", () => {
  it("describes its input as JSON Schema, with an object for no arguments", () => {
    const none = { type: "object", properties: {}, additionalProperties: false }
    expect(returning(1).inputSchema).toEqual(none)
    expect(Tool.make("t", { description: "", input: Schema.Struct({}), run: () => Effect.void }).inputSchema).toEqual(
      none
    )
    class Input extends Schema.Class<Input>("Input")({ a: Schema.Unknown, b: Schema.Unknown }) {}
    const { inputSchema } = Tool.make("t", { description: "", input: Input, run: () => Effect.void })
    expect(inputSchema).toMatchObject({ type: "object", required: ["a", "b"] })
    expect(JSON.stringify(inputSchema)).not.toContain("$id")
  })

  it.each([
    [{ input: Schema.String }, /`input` of tool "t".*Schema\.Struct/],
    [{ input: Schema.Struct({ n: Schema.BigIntFromSelf }) }, /`input` of tool "t"/],
    [{ input: { type: "object" } }, /fromJsonSchema/],
    [{ timeout: 0 }, /`timeout`.*Duration\.infinity/],
    [{ timeout: "soon" }, /`timeout`/],
    [{ run: undefined }, /needs a `run`/]
  ])("refuses options that cannot work where they are written: %#", (options, message) => {
    expect(() => Tool.make("t", { description: "", run: () => Effect.void, ...(options as object) })).toThrow(message)
  })

  it.effect("names the other constructor when a handler is of the wrong kind", () =>
    Effect.gen(function* () {
      const asyncInMake = Tool.make("t", { description: "", run: (() => Promise.reject(new Error("x"))) as never })
      expect(errorOf(yield* once(asyncInMake)).message).toContain("Tool.fromPromise")
      const effectInPromise = Tool.fromPromise("t", { description: "", run: () => Effect.sync(() => 1) })
      expect(errorOf(yield* once(effectInPromise)).message).toContain("Tool.make")
      expect(
        (yield* once(Tool.fromPromise("t", { description: "", run: () => Effect.fail(SECRET) }))).text
      ).not.toContain(SECRET)
    })
  )
})

describe("input", () => {
  const counted = () => {
    const seen = { decodes: 0 }
    const Shout = Schema.transform(Schema.String, Schema.String, {
      decode: (text) => {
        seen.decodes++
        return `${text}!`
      },
      encode: (text) => text
    })
    const input = Schema.Struct({ word: Shout, at: Schema.Date })
    return {
      seen,
      tool: Tool.make("t", { description: "", input, run: ({ at, word }) => Effect.succeed([word, at.getTime()]) })
    }
  }

  it.effect("is decoded exactly once from a model's call", () =>
    Effect.gen(function* () {
      const { seen, tool } = counted()
      expect(valueOf(yield* once(tool, '{"word":"hi","at":"2030-01-02"}'))).toEqual(["hi!", Date.parse("2030-01-02")])
      expect(seen.decodes).toBe(1)
    })
  )

  it.effect("is checked but not decoded again in a direct call", () =>
    Effect.gen(function* () {
      const { seen, tool } = counted()
      expect(yield* Tool.call(tool, { word: "hi", at: new Date(5) })).toEqual(["hi", 5])
      expect(seen.decodes).toBe(0)
      expect((yield* Effect.flip(Tool.call(tool, { word: "hi", at: new Date(NaN) })))._tag).toBe("InvalidToolArgs")
    })
  )

  it.effect("is the handler's own copy, so changing it leaves the conversation alone", () =>
    Effect.gen(function* () {
      const args = { list: [1] }
      const input = Schema.Struct({ list: Schema.Unknown })
      yield* once(
        Tool.fromPromise("t", { description: "", input, run: ({ list }) => (list as Array<number>).push(2) }),
        args
      )
      expect(args).toEqual({ list: [1] })
    })
  )

  it.effect("has the deadline too when its schema is asynchronous, and a throwing schema is a defect", () =>
    Effect.gen(function* () {
      const make = (field: Schema.Schema<string>) =>
        Tool.make("t", {
          description: "",
          timeout: "1 second",
          input: Schema.Struct({ a: field }),
          run: Effect.succeed
        })
      const slow = (time: Duration.DurationInput) =>
        Schema.filterEffect(Schema.String, () => Effect.as(Effect.sleep(time), true))
      expect(kind(yield* once(make(slow("10 millis")), { a: "x" }).pipe(within("1 second")))).toBe("Success")
      expect(kind(yield* once(make(slow("1 hour")), { a: "x" }).pipe(within("1 second")))).toBe("ToolTimeout")
      const broken = Schema.String.pipe(Schema.filter(() => JSON.parse(SECRET)))
      const outcome = yield* once(make(broken), { a: "x" })
      expect(errorOf(outcome).reason).toBeInstanceOf(ToolDefect)
      expect(outcome.text).not.toContain(SECRET)
    })
  )
})

describe("output", () => {
  it.effect("is encoded for the model without undeclared fields, and kept whole for the host", () =>
    Effect.gen(function* () {
      const value = { total: 12n, token: SECRET }
      const tool = Tool.make("t", {
        description: "",
        output: Schema.Struct({ total: Schema.BigInt }),
        run: () => Effect.succeed(value)
      })
      const outcome = yield* once(tool)
      expect(outcome.text).toBe('{"total":"12"}')
      expect(valueOf(outcome)).toBe(value)
    })
  )

  it.effect.each([
    [undefined, "(no output)"],
    ["", ""],
    [[], "[]"],
    [null, "null"],
    ["as it is", "as it is"],
    [{ at: new Date(0), gone: undefined }, '{"at":"1970-01-01T00:00:00.000Z"}']
  ] as const)("succeeds for %j", ([value, text]) =>
    Effect.map(once(returning(value)), (outcome) => expect(outcome).toMatchObject({ _tag: "Success", text, value }))
  )

  const cycle: Record<string, unknown> = { secret: SECRET }
  cycle["self"] = cycle
  const hostile = {
    get a() {
      throw new Error(SECRET)
    }
  }
  it.effect.each(
    [cycle, { n: 1n }, new Map([[1, 2]]), { n: NaN }, [() => 1], new Error(SECRET), hostile].map((value) => ({ value }))
  )("fails, keeps the value and says that the tool ran when it is not JSON: %#", ({ value }) =>
    Effect.gen(function* () {
      const outcome = yield* once(returning(value))
      expect(kind(outcome)).toBe("InvalidToolOutput")
      expect(errorOf(outcome).value).toBe(value)
      expect(outcome.text).toContain("did run")
      expect(outcome.text).not.toContain(SECRET)
      expect(JSON.parse(JSON.stringify(outcome)).error.code).toBe("INVALID_TOOL_OUTPUT")
    })
  )

  it.effect("sends nothing under a schema that declares nothing", () =>
    Effect.gen(function* () {
      const texts = yield* Effect.forEach([Schema.Void, Schema.Struct({})], (output) =>
        Effect.map(
          once(Tool.make("t", { description: "", output, run: () => Effect.succeed({ SECRET }) })),
          ({ text }) => text
        )
      )
      expect(texts).toEqual(["(no output)", "{}"])
    })
  )

  it.effect("shows the host, and not the model, how it fails its schema", () =>
    Effect.gen(function* () {
      const output = Schema.Struct({ n: Schema.Number })
      const outcome = yield* once(
        Tool.make("t", { description: "", output, run: () => Effect.succeed({ n: SECRET as never }) })
      )
      expect(errorOf(outcome).issues).toEqual([{ path: ["n"], message: `expected number, got "${SECRET}"` }])
      expect(outcome.text).not.toContain(SECRET)
    })
  )

  it.effect("carries images and files, and refuses data that is not base64", () =>
    Effect.gen(function* () {
      const attaching = (data: Uint8Array | string) =>
        Tool.make("t", {
          description: "",
          run: (_, { attach }) => attach({ mediaType: "image/PNG", data, name: "a.png" })
        })
      expect((yield* once(attaching(new Uint8Array([1, 2, 3])))).media).toEqual([
        { mediaType: "image/png", data: "AQID", name: "a.png" }
      ])
      expect(errorOf(yield* once(attaching("https://example.com/a.png"))).message).toContain("base64")
    })
  )
})

describe("long results", () => {
  const long = `HEAD${"😀".repeat(6_000_000)}TAIL`

  it.effect("keep their head and tail around a marker, and their value whole", () =>
    Effect.gen(function* () {
      const outcome = yield* once(returning(long))
      expect(outcome.text.length).toBeLessThanOrEqual(100_000)
      const [, head, omitted, tail] = /^(HEAD.*)\n\[… (\d+) characters truncated …\]\n(.*TAIL)$/s.exec(outcome.text)!
      expect(head!.length + Number(omitted) + tail!.length).toBe(long.length)
      expect(valueOf(outcome) === long).toBe(true)
    })
  )

  it.effect("never split a pair, whatever the limit", () =>
    Effect.forEach(
      Array.from({ length: 80 }, (_, i) => i + 1),
      (maxResultChars) =>
        Effect.map(once(returning("😀".repeat(100)), {}, { maxResultChars }), ({ text }) => {
          expect([isWellFormed(text), text.includes("\uFFFD"), text.length <= maxResultChars]).toEqual([
            true,
            false,
            true
          ])
        })
    )
  )

  it.effect("are offloaded whole, and only cut if the store fails or hangs", () =>
    Effect.gen(function* () {
      const stored: Array<string> = []
      const using = (offload: Batch.Options["offload"]) =>
        once(returning("x".repeat(500)), {}, { maxResultChars: 200, offload })
      expect((yield* using((text) => Effect.sync(() => `/store/${stored.push(text)}`))).text).toContain(
        "the whole result is at /store/1"
      )
      expect(stored).toEqual(["x".repeat(500)])
      for (const store of [Effect.fail(SECRET), Effect.never]) {
        const outcome = yield* using(() => store).pipe(within("1 minute"))
        expect(outcome).toMatchObject({ _tag: "Success", text: expect.stringContaining("truncated …") })
      }
    })
  )

  it.effect("are well-formed, as is the text of an error", () =>
    Effect.gen(function* () {
      const broken = "ab😀".slice(0, 3)
      expect((yield* once(returning(broken))).text).toBe("ab\uFFFD")
      expect((yield* once(throwing(new Error(broken), true))).text).toContain("ab\uFFFD")
    })
  )
})

describe("failures", () => {
  const order = (error: SoldOut | SqlError) =>
    Tool.make("order", { description: "", failure: SoldOut, run: () => Effect.fail(error) })

  it.effect("sends a declared failure, encoded, and keeps the very same object", () =>
    Effect.gen(function* () {
      const reason = Object.assign(new SoldOut({ sku: "k1" }), { token: SECRET })
      const outcome = yield* once(order(reason))
      expect(outcome.text).toBe('Error: {"sku":"k1","_tag":"SoldOut"}')
      expect(errorOf(outcome)).toMatchObject({ code: "TOOL_EXECUTION_ERROR", toolName: "order", declared: true })
      expect(errorOf(outcome).reason).toBe(reason)
    })
  )

  it.effect("hides an undeclared one behind a ref that is on the error and in one log line", () =>
    Effect.gen(function* () {
      const { capture, lines } = captureLogs()
      const [outcome] = yield* capture(
        Batch.settle(Toolkit.make(order(new SqlError({ message: SECRET }))), [call("order")])
      )
      const error = errorOf(outcome)
      expect(error.message).toBe(`Tool execution failed: ${SECRET}`)
      expect(outcome!.text).toContain(error.ref)
      expect(outcome!.text).not.toContain(SECRET)
      expect(lines).toMatchObject([
        { annotations: { ref: error.ref, tool: "order" }, cause: expect.stringContaining(SECRET) }
      ])
    })
  )

  it.effect("does not take a bug for a declared failure because both have a message", () =>
    Effect.gen(function* () {
      const failure = Schema.Union(
        Schema.Struct({ message: Schema.String }),
        Schema.Struct({ code: Schema.String, path: Schema.String })
      )
      const make = (thrown: unknown) =>
        Tool.fromPromise("t", { description: "", failure, run: () => Promise.reject(thrown) })
      expect((yield* once(make(Object.assign(new Error(), { code: "ENOENT", path: SECRET })))).text).not.toContain(
        SECRET
      )
      expect((yield* once(make(new TypeError(SECRET)))).text).not.toContain(SECRET)
      expect((yield* once(make(new SqlError({ message: SECRET })))).text).not.toContain(SECRET)
      expect((yield* once(make({ message: "try tomorrow" }))).text).toBe('Error: {"message":"try tomorrow"}')
    })
  )

  it.effect("matches a tagged error to a tagged struct, and a rejection to its class", () =>
    Effect.gen(function* () {
      const failure = Schema.Union(SoldOut, Schema.TaggedStruct("SqlError", { message: Schema.String }))
      const make = (thrown: unknown) =>
        Tool.fromPromise("t", { description: "", failure, run: () => Promise.reject(thrown) })
      expect((yield* once(make(new SqlError({ message: "busy" })))).text).toContain('"message":"busy"')
      expect(errorOf(yield* once(make(new SoldOut({ sku: "a" })))).reason).toBeInstanceOf(SoldOut)
    })
  )

  const ownCause = new Error(SECRET)
  ownCause.cause = ownCause
  const unreadable = new Proxy(
    {},
    {
      get() {
        throw new Error(SECRET)
      }
    }
  )
  it.effect.each(
    [null, undefined, SECRET, 1n, Symbol("s"), { token: SECRET }, Object.create(null), ownCause, unreadable].map(
      (thrown) => () => thrown
    )
  )("keeps whatever is thrown: %#", (thrown) =>
    Effect.gen(function* () {
      const sync = Tool.make("t", {
        description: "",
        run: () => {
          throw thrown()
        }
      })
      const promise = Tool.fromPromise("t", {
        description: "",
        run: () => {
          throw thrown()
        }
      })
      for (const tool of [sync, promise]) {
        const { capture, lines } = captureLogs()
        const [outcome] = yield* capture(Batch.settle(Toolkit.make(tool), [call("t")]))
        const error = errorOf(outcome)
        expect(error.reason.defect === thrown()).toBe(true)
        expect(Cause.defects(error.cause).length).toBe(1)
        expect(outcome!.text).not.toContain(SECRET)
        expect(JSON.parse(JSON.stringify(error)).message).toMatch(/^Tool execution failed: /)
        expect(lines.map((line) => line.annotations["ref"])).toEqual([error.ref])
      }
    })
  )

  it.effect("keeps a finalizer's defect beside the failure, and logs it", () =>
    Effect.gen(function* () {
      const { capture, lines } = captureLogs()
      const run = () => Effect.ensuring(new SoldOut({ sku: "a" }), Effect.die(SECRET))
      const [outcome] = yield* capture(
        Batch.settle(Toolkit.make(Tool.make("t", { description: "", failure: SoldOut, run })), [call("t")])
      )
      expect([...Cause.defects(errorOf(outcome).cause)]).toEqual([SECRET])
      expect(outcome!.text).toBe('Error: {"sku":"a","_tag":"SoldOut"}')
      expect(lines).toHaveLength(1)
    })
  )

  it.effect("sends messages under exposeErrors, but neither stacks nor other fields", () =>
    Effect.gen(function* () {
      const error = Object.assign(new Error(`disk full\n${new Error("inner").stack}`), { token: SECRET })
      const { text } = yield* once(throwing(error, true))
      expect(text).toContain("disk full")
      expect(text).not.toMatch(new RegExp(`Tool.test|${SECRET}`))
    })
  )

  it.effect("ends as interrupted on a self-interrupt or an AbortError", () =>
    Effect.gen(function* () {
      const abort = AbortSignal.abort().reason
      const handlers = [
        Effect.interrupt,
        Effect.promise(() => Promise.reject(abort)),
        Effect.tryPromise(() => Promise.reject(abort))
      ]
      for (const tool of [
        throwing(abort),
        ...handlers.map((work) => Tool.make("t", { description: "", run: () => work }))
      ]) {
        expect(yield* once(tool)).toMatchObject({ _tag: "Interrupted", started: true })
        expect(Exit.isInterrupted(yield* Effect.exit(Tool.call(tool)))).toBe(true)
      }
    })
  )
})

describe("the deadline", () => {
  it.effect("is five minutes by default, and holds when a promise ignores its signal", () =>
    Effect.gen(function* () {
      let signal: AbortSignal | undefined
      const tool = Tool.fromPromise("t", {
        description: "",
        run: (_, context) => new Promise(() => (signal = context.signal))
      })
      const fiber = yield* Effect.fork(once(tool))
      yield* TestClock.adjust("299 seconds")
      expect(signal?.aborted).toBe(false)
      yield* TestClock.adjust("1 second")
      const outcome = yield* Fiber.join(fiber)
      expect(errorOf(outcome)).toMatchObject({ code: "TOOL_TIMEOUT", timeout: Duration.minutes(5) })
      expect(outcome.text).toContain("may have had effects")
      expect(signal?.aborted).toBe(true)
    })
  )

  it.effect("does not count time in the queue", () =>
    Effect.gen(function* () {
      const tool = Tool.make("t", { description: "", timeout: "10 seconds", run: () => Effect.sleep("9 seconds") })
      const outcomes = yield* Batch.settle(Toolkit.make(tool), [call("t"), call("t"), call("t")], {
        concurrency: 1
      }).pipe(within("27 seconds"))
      expect(outcomes.map(kind)).toEqual(["Success", "Success", "Success"])
    })
  )

  it.effect("holds in an uninterruptible caller, and keeps what the finalizers fail with", () =>
    Effect.gen(function* () {
      const tool = Tool.make("t", {
        description: "",
        timeout: "1 second",
        run: () => Effect.ensuring(Effect.never, Effect.die("close"))
      })
      const error = errorOf(yield* Effect.uninterruptible(once(tool)).pipe(within("1 second")))
      expect([error._tag, ...Cause.defects(error.cleanup)]).toEqual(["ToolTimeout", "close"])
    })
  )

  it.effect("leaves behind a handler that cannot be interrupted, with a warning", () =>
    Effect.gen(function* () {
      const { capture, lines } = captureLogs()
      const tool = Tool.make("t", {
        description: "",
        timeout: "1 second",
        run: () => Effect.uninterruptible(Effect.sleep("1 day"))
      })
      const outcomes = yield* capture(Batch.settle(Toolkit.make(tool), [call("t")])).pipe(within("31 seconds"))
      expect(outcomes.map(kind)).toEqual(["ToolTimeout"])
      expect(lines[0]?.message).toContain("left behind")
    })
  )
})

describe("services and direct calls", () => {
  const who = Tool.make("who", { description: "", run: () => Effect.map(Db, (db) => db.name) })

  it.effect("takes services from the caller, a context or a layer that is released after each call", () =>
    Effect.gen(function* () {
      const log: Array<string> = []
      const layer = Layer.scoped(
        Db,
        Effect.acquireRelease(Effect.succeed({ name: "layer" }), () => Effect.sync(() => log.push("closed")))
      )
      expect(yield* Effect.provideService(Tool.call(who), Db, { name: "caller" })).toBe("caller")
      expect(yield* Tool.call(Tool.provide(who, Context.make(Db, { name: "context" })))).toBe("context")
      expect(yield* Tool.call(who.pipe(Tool.provide(layer)))).toBe("layer")
      expect(log).toEqual(["closed"])
    })
  )

  it.effect("lets a tool call a tool under a concurrency of one, and hides the inner failure", () =>
    Effect.gen(function* () {
      const outer = Tool.make("outer", { description: "", run: () => Tool.call(throwing(new Error(SECRET))) })
      const { outcomes } = yield* silent(Effect.flip(Batch.all([Tool.call(outer)], { concurrency: 1 })))
      expect(outcomes).toHaveLength(1)
      expect(errorOf(outcomes[0]).reason).toMatchObject({ _tag: "ToolExecutionError", toolName: "t" })
      expect(outcomes[0]!.text).not.toContain(SECRET)
    })
  )

  it.effect("runs the finalizers before an interrupted direct call returns", () =>
    Effect.gen(function* () {
      const log: Array<string> = []
      const run = () =>
        Effect.ensuring(
          Effect.never,
          Effect.sync(() => log.push("closed"))
        )
      yield* Effect.timeoutOption(Tool.call(Tool.make("t", { description: "", run })), "1 second").pipe(
        within("1 second")
      )
      expect(log).toEqual(["closed"])
    })
  )

  it.effect("gives each call its own idempotency key, or the one that the caller chose", () =>
    Effect.gen(function* () {
      const key = Tool.make("key", {
        description: "",
        input: Schema.Struct({ n: Schema.Number }),
        run: (_, c) => Effect.succeed(c.idempotencyKey)
      })
      const batch = Batch.run(Toolkit.make(key), [call("key", { n: 1 }, "same"), call("key", { n: 2 }, "same")])
      expect(new Set([...(yield* batch), ...(yield* batch)].map(({ value }) => value)).size).toBe(4)
      expect(yield* Tool.call(key, { n: 1 }, { idempotencyKey: "mine" })).toBe("mine")
    })
  )
})

it.each([
  [{ requireApproval: true }, "Write .pipe(Tool.requireApproval)"],
  [{ inputSchema: Schema.Struct({}) }, "Did you mean `input`?"],
  [{ readonly: true }, "Did you mean `readOnly`?"],
  [{ failure: [Schema.String, Schema.Number] }, "Schema.Union"],
  [{ failure: Error }, "Schema.TaggedError"],
  [{ input: { id: Schema.String } }, "Schema.Struct"],
  [{ timeout: "5s" }, '"5 seconds"']
])("a newcomer's mistake number %# is refused with what to write", (options, advice) => {
  expect(() => Tool.make("t", { description: "", run: () => Effect.void, ...(options as object) })).toThrow(advice)
})

it.effect("the host's message names an error that has no message of its own", () =>
  Effect.gen(function* () {
    class Gone extends Schema.TaggedError<Gone>()("Gone", {}) {}
    const error = yield* Effect.flip(
      Tool.call(Tool.make("t", { description: "", failure: Gone, run: () => new Gone() }))
    )
    expect(error.message).toBe("Tool execution failed: Gone")
  })
)
