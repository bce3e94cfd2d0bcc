import { Data, Effect, Schema } from "effect"
import { type Approver, Batch, Permission, Tool, type ToolDenied, Toolkit } from "effect-toolcall"
import { Agent, type Journal, type Model } from "effect-toolcall/agent"
import { expectTypeOf, test } from "vitest"

class SqlError extends Data.TaggedError("SqlError") {}
const pay = Tool.make("pay", {
  description: "",
  input: Schema.Struct({ n: Schema.Number }),
  run: () => Effect.as(new SqlError(), 1)
})
const toolkit = Toolkit.make(pay)
type Denials<K extends Toolkit.Toolkit> = Extract<Toolkit.Failure<K>, { _tag: "ToolDenied" }>

test("a policy adds ToolDenied, and the Approver only if it can ask", () => {
  expectTypeOf<Denials<typeof toolkit>>().toBeNever()
  const denying = toolkit.pipe(Permission.allowAll(Permission.deny(pay, { when: ({ n }) => n > 1 })))
  expectTypeOf<[Denials<typeof denying>, Toolkit.Services<typeof denying>]>().toEqualTypeOf<
    [ToolDenied<"pay">, never]
  >()
  const asking = toolkit.pipe(Permission.allowAll(Permission.ask("pay")), Toolkit.prefix("x_"))
  expectTypeOf<[Denials<typeof asking>, Toolkit.Services<typeof asking>]>().toEqualTypeOf<
    [ToolDenied<"x_pay">, Approver]
  >()
  const gated = Toolkit.make(
    pay.pipe(
      Tool.requireApproval,
      Tool.lockBy(({ n }) => `${n}`)
    )
  )
  // @ts-expect-error the Approver is missing
  void Effect.runPromise(Batch.settle(gated, []))
  void Effect.runPromise(Batch.settle(Permission.unattended()(gated), []))
})

test("a run has a typed answer, and the failures that stopOn names", () => {
  const run = Agent.run({ toolkit, prompt: "", output: Schema.Struct({ due: Schema.Date }), stopOn: ["SqlError"] })
  expectTypeOf<Effect.Effect.Success<typeof run>["output"]>().toEqualTypeOf<{ readonly due: Date }>()
  expectTypeOf<Effect.Effect.Context<typeof run>>().toEqualTypeOf<Model>()
  void Effect.catchTag(run, "RunStopped", ({ error }) =>
    Effect.succeed(expectTypeOf(error.reason).toExtend<SqlError>())
  )
  const plain = Agent.start({ toolkit, prompt: "" })
  expectTypeOf<Effect.Effect.Error<typeof plain>["_tag"]>().toEqualTypeOf<
    "ModelFailed" | "StepLimitExceeded" | "TokenLimitExceeded" | "ToolCallMissing" | "RepeatedFailure" | "JournalError"
  >()
  expectTypeOf<Effect.Effect.Context<typeof plain>>().toEqualTypeOf<Model | Journal>()
  // @ts-expect-error no such failure
  void Agent.run({ toolkit, prompt: "", stopOn: ["ToolDenied"] })
  // @ts-expect-error neither a prompt nor messages
  void Agent.run({ toolkit })
})
