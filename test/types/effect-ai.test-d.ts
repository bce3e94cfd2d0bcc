import { type AiError, Tool as AiTool, Toolkit as AiToolkit, Chat, LanguageModel } from "@effect/ai"
import { Context, Effect, type Layer, Schema, type Stream } from "effect"
import { type Approver, Batch, type Outcome, Tool, Toolkit } from "effect-toolcall"
import type { Model } from "effect-toolcall/agent"
import { EffectAi } from "effect-toolcall/effect-ai"
import { expectTypeOf, test } from "vitest"

class Db extends Context.Tag("Db")<Db, number>() {}
class Frozen extends Schema.TaggedError<Frozen>()("Frozen", {}) {}

test("their tools keep their names, input, success, failure and services", () => {
  const theirs = AiToolkit.make(
    AiTool.make("pay", { parameters: { n: Schema.BigInt }, success: Schema.Date, failure: Frozen, dependencies: [Db] }),
    AiTool.make("look", { success: Schema.String, failure: Frozen, failureMode: "return" })
  )
  const toolkit = EffectAi.toolkit(theirs)
  expectTypeOf<Toolkit.Tools<typeof toolkit>>().toEqualTypeOf<
    | Tool.Tool<"pay", { readonly n: bigint }, Date, Frozen, AiTool.Handler<"pay"> | Db>
    | Tool.Tool<"look", { readonly [x: string]: never }, string, Frozen, AiTool.Handler<"look">>
  >()
  const handlers = theirs.toLayer({ pay: () => new Frozen(), look: () => new Frozen() })
  const provided = Effect.provide(Batch.settle(toolkit, []), handlers)
  expectTypeOf<Effect.Effect.Context<typeof provided>>().toEqualTypeOf<Db>()
})

const pay = Tool.requireApproval(Tool.make("pay", { description: "", run: () => Effect.zipLeft(Db, new Frozen()) }))
const look = Tool.make("look", { description: "", run: () => Effect.succeed("seen") })
const ours = Toolkit.make(pay, look)
const toolkit = EffectAi.tools(ours)
type Needs = LanguageModel.LanguageModel | Db | Approver

test("our tools add their services to a request, and no error", () => {
  const request = LanguageModel.generateText({ prompt: "", toolkit, toolChoice: { tool: "pay" } })
  expectTypeOf<Effect.Effect.Context<typeof request>>().toEqualTypeOf<Needs>()
  expectTypeOf<Effect.Effect.Error<typeof request>>().toEqualTypeOf<AiError.AiError>()
  const stream = LanguageModel.streamText({ prompt: "", toolkit })
  expectTypeOf<Stream.Stream.Context<typeof stream>>().toEqualTypeOf<Needs>()
  const chat = Effect.flatMap(Chat.empty, (each) => each.generateText({ prompt: "", toolkit }))
  expectTypeOf<Effect.Effect.Context<typeof chat>>().toEqualTypeOf<Needs>()
  // @ts-expect-error There is no such tool.
  void LanguageModel.generateText({ prompt: "", toolkit, toolChoice: { tool: "refund" } })
})

test("a result is the outcome of that tool, and its parameters are unknown", () => {
  void Effect.map(LanguageModel.generateText({ prompt: "", toolkit }), ({ toolCalls, toolResults }) => {
    expectTypeOf(toolCalls[0]!.params).toBeUnknown()
    for (const part of toolResults) {
      if (part.name !== "pay") continue
      if (part.isFailure)
        expectTypeOf(part.result).toEqualTypeOf<Outcome.Failure<Tool.Failure<typeof pay>> | Outcome.Interrupted>()
      else expectTypeOf(part.result).toEqualTypeOf<Outcome.Success<"pay", number>>()
    }
  })
  EffectAi.tools(ours, { onOutcome: (outcome) => expectTypeOf(outcome).toEqualTypeOf<Toolkit.Outcome<typeof ours>>() })
})

test("the layer needs only a LanguageModel", () => {
  expectTypeOf(EffectAi.layer()).toEqualTypeOf<Layer.Layer<Model, never, LanguageModel.LanguageModel>>()
})
