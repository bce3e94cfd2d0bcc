import { Context, Effect } from "effect"
import { type HostToolError, Tool, Toolkit } from "effect-toolcall"
import {
  CodeMode,
  Sandbox,
  type SandboxError,
  type ScriptError,
  type ScriptLimitExceeded
} from "effect-toolcall/code-mode"
import { expectTypeOf, test } from "vitest"

class Db extends Context.Tag("Db")<Db, "db">() {}
const toolkit = Toolkit.make(
  Tool.make("t", { description: "", run: () => Effect.zipRight(Db, Effect.fail("gone" as const)) })
)
type Failure = HostToolError<Toolkit.Failure<typeof toolkit>> | ScriptError | ScriptLimitExceeded | SandboxError

test("a script keeps the toolkit's failures and services, and needs a sandbox", () => {
  const run = CodeMode.run(toolkit, "")
  expectTypeOf<Effect.Effect.Error<typeof run>>().toEqualTypeOf<Failure>()
  expectTypeOf<Effect.Effect.Context<typeof run>>().toEqualTypeOf<Db | Sandbox>()
  // @ts-expect-error Db is missing
  void Effect.runPromise(Effect.provide(run, Sandbox.layer()))
  const outer = Toolkit.make(CodeMode.tool(toolkit))
  expectTypeOf(outer.tools[0]!.name).toEqualTypeOf<"run_script">()
  expectTypeOf<Toolkit.Services<typeof outer>>().toEqualTypeOf<Db | Sandbox>()
})
