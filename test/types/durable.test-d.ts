import { Context, Effect, type Layer, Schema } from "effect"
import { Tool, Toolkit } from "effect-toolcall"
import { Agent, type Model } from "effect-toolcall/agent"
import { Durable } from "effect-toolcall/durable"
import { expectTypeOf, it } from "vitest"

class Db extends Context.Tag("Db")<Db, number>() {}
const toolkit = Toolkit.make(Tool.requireApproval(Tool.make("pay", { description: "", run: () => Db })))
const batch = Durable.batch("b", toolkit)
const agent = Durable.agent("a", {
  toolkit,
  output: Schema.Struct({ n: Schema.Number }),
  stopOn: ["ToolOutcomeUnknown"]
})

it("a runner needs its jobs' services, and no approver", () => {
  const [both, none] = [Durable.layer({ store: "", jobs: [batch, agent] }), Durable.layer({ store: "" })]
  expectTypeOf<Layer.Layer.Context<typeof both>>().toEqualTypeOf<Db | Model>()
  expectTypeOf<Layer.Layer.Context<typeof none>>().toEqualTypeOf<never>()
})

it("only durable outcomes can be unknown", () => {
  const outcomes = Durable.await(batch, "")
  type Tag = Extract<Effect.Effect.Success<typeof outcomes>[number], { _tag: "Failure" }>["error"]["_tag"]
  expectTypeOf<Exclude<Tag, Toolkit.Failure<typeof toolkit>["_tag"]>>().toEqualTypeOf<"ToolOutcomeUnknown">()
  // @ts-expect-error not a tag of a plain run
  void Agent.run({ toolkit, prompt: "", stopOn: ["ToolOutcomeUnknown"] })
})

it("a run takes its job's input, and gives its job's result", () => {
  const done = Durable.await(agent, "")
  expectTypeOf<Effect.Effect.Success<typeof done>["output"]>().toEqualTypeOf<{ readonly n: number }>()
  expectTypeOf<
    Extract<Effect.Effect.Error<typeof done>, { _tag: "RunStopped" }>["error"]["_tag"]
  >().toEqualTypeOf<"ToolOutcomeUnknown">()
  // @ts-expect-error a batch takes calls
  void Durable.start(batch, "", { prompt: "" })
})
