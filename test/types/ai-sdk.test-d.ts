import { dynamicTool, generateText, jsonSchema, type LanguageModel, streamText, tool, ToolLoopAgent } from "ai"
import { Context, Effect, type Layer, Schema } from "effect"
import { Tool, Toolkit } from "effect-toolcall"
import type { Model } from "effect-toolcall/agent"
import { AiSdk } from "effect-toolcall/ai-sdk"
import { expectTypeOf, test } from "vitest"
import { z } from "zod"

class Db extends Context.Tag("Db")<Db, number>() {}
class Gone extends Schema.TaggedError<Gone>()("Gone", {}) {}

declare const model: LanguageModel
const refund = Tool.make("refund", { description: "", failure: Gone, run: () => Effect.zipLeft(Db, new Gone()) })
const toolkit = Toolkit.make(Tool.requireApproval(refund))

test("the tools need their services but no Approver, and outcomes keep their types", () => {
  const kit = AiSdk.tools(toolkit, {
    onOutcome: (outcome) => expectTypeOf(outcome).toEqualTypeOf<Toolkit.Outcome<typeof toolkit>>()
  })
  expectTypeOf(kit).toEqualTypeOf<Effect.Effect<AiSdk.Tools<"refund">, never, Db>>()
})

test("they spread into each of the SDK's loops, also beside the user's own tools", async () => {
  const kit = {} as AiSdk.Tools<"refund">
  const own = tool({ inputSchema: z.object({}), execute: () => 1 })
  const { staticToolResults } = await generateText({ model, prompt: "", ...kit })
  expectTypeOf(staticToolResults[0]!.toolName).toEqualTypeOf<"refund">()
  expectTypeOf(staticToolResults[0]!.output).toEqualTypeOf<AiSdk.Result>()
  streamText({
    model,
    prompt: "",
    ...kit,
    tools: { ...kit.tools, own },
    toolApproval: { ...kit.toolApproval, own: "user-approval" }
  })
  expectTypeOf(new ToolLoopAgent({ model, ...kit }).tools).toHaveProperty("refund")
})

test("the SDK's tools keep their names, inputs and outputs", () => {
  const set = {
    add: tool({ inputSchema: z.object({ n: z.number() }), execute: async ({ n }) => n + 1 }),
    count: tool({
      inputSchema: jsonSchema<{ to: string }>({}),
      async *execute() {
        yield { done: true }
      }
    }),
    pick: tool({ inputSchema: z.object({}), outputSchema: z.string() }),
    any: dynamicTool({ inputSchema: z.object({}), execute: () => 1 })
  }
  const adopted = AiSdk.toolkit(set, { readOnly: ["add"] })
  type Named<Name> = Extract<Toolkit.Tools<typeof adopted>, { name: Name }>
  expectTypeOf<Tool.Input<Named<"add">>>().toEqualTypeOf<{ n: number }>()
  expectTypeOf<Tool.Output<Named<"add">>>().toEqualTypeOf<number>()
  expectTypeOf<Tool.Input<Named<"count">>>().toEqualTypeOf<{ to: string }>()
  expectTypeOf<Tool.Output<Named<"count">>>().toEqualTypeOf<{ done: boolean }>()
  expectTypeOf<Tool.Output<Named<"pick">>>().toEqualTypeOf<string>()
  expectTypeOf<Tool.Output<Named<"any">>>().toBeUnknown()
  expectTypeOf<Toolkit.Services<typeof adopted>>().toBeNever()
  // @ts-expect-error There is no such tool.
  AiSdk.toolkit(set, { readOnly: ["ad"] })
})

test("a model's layer takes the SDK's call settings", () => {
  expectTypeOf(AiSdk.layer(model, { temperature: 0, maxRetries: 1 })).toEqualTypeOf<Layer.Layer<Model>>()
  // @ts-expect-error The agent writes the prompt.
  AiSdk.layer(model, { prompt: [] })
})
