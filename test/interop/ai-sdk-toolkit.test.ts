import { anthropic } from "@ai-sdk/anthropic"
import { expect, it } from "@effect/vitest"
import { jsonSchema, tool, type ToolSet, zodSchema } from "ai"
import { type } from "arktype"
import { Effect, Stream } from "effect"
import { Approver, Batch, type Outcome, Tool, type Toolkit } from "effect-toolcall"
import { AiSdk } from "effect-toolcall/ai-sdk"
import { CodeMode, Sandbox } from "effect-toolcall/code-mode"
import { z } from "zod"
import * as mini from "zod/mini"
import { z as z3 } from "zod/v3"
import { call, errorOf, kind, SECRET, silent, valueOf } from "../support/core.ts"
import { png } from "./ai-sdk-support.ts"

const settle = (
  toolkit: Toolkit.Toolkit<Tool.Tool<string, unknown, unknown, unknown, never, "denies">>,
  ...args: Array<unknown>
) =>
  silent(
    Batch.settle(
      toolkit,
      args.map((each) => call("t", each))
    )
  ) as Effect.Effect<ReadonlyArray<Outcome.Outcome>>

const inputSchema = z.object({ n: z.number() })
const raw = { type: "object", properties: { n: { type: "number" } }, required: ["n"] } as any
const validate = (value: any) =>
  typeof value.n === "number"
    ? ({ success: true, value } as const)
    : ({ success: false, error: new Error("n is no number") } as const)

it.live.each(
  Object.entries<any>({
    "Zod 4": inputSchema,
    "Zod 3": z3.object({ n: z3.number() }),
    "Zod Mini": mini.object({ n: mini.number() }),
    ArkType: type({ n: "number" }),
    "raw JSON Schema": jsonSchema(raw),
    "JSON Schema with a validator": jsonSchema(raw, { validate }),
    "a lazy schema": () => zodSchema(inputSchema)
  })
)("input is validated and repaired: %#", ([, schema]) =>
  Effect.gen(function* () {
    const toolkit = AiSdk.toolkit({ t: tool({ inputSchema: schema, execute: ({ n }: any) => n + 1 }) })
    const [good, mended, bad] = yield* settle(toolkit, { n: 1 }, { n: "2" }, { n: "x" })
    expect([valueOf(good), valueOf(mended), errorOf(bad)._tag]).toEqual([2, 3, "InvalidToolArgs"])
    expect(toolkit.tools[0]!.inputSchema).toMatchObject({ properties: { n: { type: "number" } } })
  })
)

it.live("what a tool throws is hidden from the model unless exposeErrors is set", () =>
  Effect.gen(function* () {
    const t = tool({ inputSchema, execute: (): Promise<number> => Promise.reject(new Error(SECRET)) })
    const [hidden] = yield* settle(AiSdk.toolkit({ t }), { n: 1 })
    const [shown] = yield* settle(AiSdk.toolkit({ t }, { exposeErrors: true }), { n: 1 })
    expect([hidden!.text.includes(SECRET), shown!.text.includes(SECRET)]).toEqual([false, true])
    expect(errorOf(hidden).reason.defect.message).toBe(SECRET)
  })
)

it.scopedLive("a generator reports each value as progress, and its last is the result", () =>
  Effect.gen(function* () {
    const t = tool({
      inputSchema,
      async *execute() {
        yield* ["half", "whole"]
      }
    })
    const events = yield* Batch.stream(AiSdk.toolkit({ t }), [call("t", { n: 1 })]).pipe(Stream.runCollect)
    expect([...events].slice(1)).toMatchObject([
      { update: "half" },
      { update: "whole" },
      { outcome: { value: "whole" } }
    ])
  })
)

it.live("the deadline aborts the tool's signal", () =>
  Effect.gen(function* () {
    let signal: AbortSignal | undefined
    const t = tool({ inputSchema, execute: (_, { abortSignal }) => new Promise<number>(() => (signal = abortSignal)) })
    const outcomes = yield* settle(AiSdk.toolkit({ t }, { timeout: 20 }), { n: 1 })
    expect([outcomes.map(kind), signal?.aborted]).toEqual([["ToolTimeout"], true])
  })
)

it.live("needsApproval asks the Approver, and denies if there is none or if it throws", () =>
  Effect.gen(function* () {
    const needsApproval = async ({ n }: { n: number }) => (n < 0 ? Promise.reject(new Error(SECRET)) : n > 10)
    const some = AiSdk.toolkit({ t: tool({ inputSchema, needsApproval, execute: ({ n }) => n }) })
    const every = AiSdk.toolkit({ t: tool({ inputSchema, needsApproval: true, execute: ({ n }) => n }) })
    const both = Effect.all([settle(some, { n: 1 }, { n: "11" }, { n: -1 }), settle(every, { n: 1 })]).pipe(
      Effect.map((all) => all.flat().map(kind))
    )
    expect(yield* both).toEqual(["Success", "ToolDenied", "ToolDenied", "ToolDenied"])
    const approver = Approver.each(() => Effect.succeed({ _tag: "Approve" }))
    expect(yield* Effect.provide(both, approver)).toEqual(["Success", "Success", "ToolDenied", "Success"])
    const blind = AiSdk.toolkit({
      t: tool({ inputSchema, needsApproval: (_, { messages }) => messages.length > 0, execute: ({ n }) => n })
    })
    expect((yield* settle(blind, { n: 1 })).map(kind)).toEqual(["ToolDenied"])
    expect(yield* Tool.call(some.tools[0]!, { n: 1 })).toBe(1)
    expect((yield* silent(Effect.flip(Tool.call(some.tools[0]!, { n: 11 }))))._tag).toBe("ToolDenied")
  })
)

it.live("what toModelOutput hides reaches neither the model nor its script, and the host keeps it", () =>
  Effect.gen(function* () {
    const t = tool({
      inputSchema,
      execute: () => ({ token: SECRET, rows: 1n }),
      toModelOutput: async ({ input }) => ({
        type: "content",
        value: [
          { type: "text", text: `saw ${input.n}` },
          { type: "file", mediaType: "image/png", data: { type: "data", data: png } }
        ]
      })
    })
    const [outcome] = yield* settle(AiSdk.toolkit({ t }), { n: 1 })
    expect(outcome).toMatchObject({ text: "saw 1", media: [{ data: png }], value: { token: SECRET } })
    expect((yield* CodeMode.run(AiSdk.toolkit({ t }), "return await tools.t({ n: 2 })")).value).toBe("saw 2")
  }).pipe(Effect.provide(Sandbox.layer()))
)

it.live("if toModelOutput throws, nothing of the result is sent", () =>
  Effect.gen(function* () {
    const t = tool({ inputSchema, execute: () => SECRET, toModelOutput: () => Promise.reject(new Error(SECRET)) })
    const [outcome] = yield* settle(AiSdk.toolkit({ t }), { n: 1 })
    expect([kind(outcome!), outcome!.text.includes(SECRET)]).toEqual(["InvalidToolOutput", false])
  })
)

it.live("a tool gets its context, and the options say what is safe to repeat", () =>
  Effect.gen(function* () {
    const t = tool({
      description: ({ context }) => `For ${context.user}.`,
      inputSchema,
      contextSchema: z.object({ user: z.string(), role: z.string().default("guest") }),
      execute: (_, { context }) => context.role
    })
    const toolkit = AiSdk.toolkit({ t }, { readOnly: ["t"], toolsContext: { t: { user: "Ada" } } })
    expect(toolkit.tools[0]).toMatchObject({ description: "For Ada.", readOnly: true, idempotent: true })
    expect(valueOf((yield* settle(toolkit, { n: 1 }))[0])).toBe("guest")
  })
)

it.live("a tool with no execute is external", () =>
  Effect.gen(function* () {
    const [outcome] = yield* settle(AiSdk.toolkit({ t: tool({ inputSchema, outputSchema: z.string() }) }), { n: 1 })
    expect(outcome!.text).toContain("This tool runs elsewhere")
  })
)

it("a tool that cannot work is refused by name", () => {
  const search = { search: anthropic.tools.webSearch_20250305() } as ToolSet
  expect(() => AiSdk.toolkit(search)).toThrow('Tool "search" is executed by its provider')
  const t = tool({ inputSchema: jsonSchema(Promise.resolve(raw)), execute: () => 1 })
  expect(() => AiSdk.toolkit({ t })).toThrow(/tool "t".*is a promise/)
  expect(() => AiSdk.toolkit({} as ToolSet, { readOnly: ["t"] })).toThrow('name "t"')
})
