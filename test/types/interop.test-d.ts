import { Context, Effect, Layer, type Scope } from "effect"
import { Tool, Toolkit } from "effect-toolcall"
import { type McpClient, McpServer } from "effect-toolcall/mcp"
import { runAgent, settle } from "effect-toolcall/promise"
import { ScriptedModel } from "effect-toolcall/testing"
import { expectTypeOf, it } from "vitest"

class Db extends Context.Tag("Db")<Db, number>() {}
const plain = Toolkit.make(Tool.fromPromise("plain", { description: "", run: () => "text" }))
const needy = Toolkit.make(Tool.requireApproval(Tool.make("needy", { description: "", run: () => Db })))

it("promises need an approver and a layer exactly when the toolkit does", async () => {
  const [approve, layer, model] = [() => ({ _tag: "Approve" }) as const, Layer.succeed(Db, 1), ScriptedModel.layer([])]
  expectTypeOf(await settle(plain, [])).toEqualTypeOf<ReadonlyArray<Toolkit.Outcome<typeof plain>>>()
  await settle(needy, [], { approve, layer })
  // @ts-expect-error no options
  await settle(needy, [])
  // @ts-expect-error no layer
  await runAgent({ toolkit: needy, prompt: "", model, approve })
  // @ts-expect-error no approver
  await runAgent({ toolkit: needy, prompt: "", model, layer })
  expectTypeOf((await runAgent({ toolkit: plain, prompt: "", model }))._tag).toEqualTypeOf<
    "Done" | "Failed" | "Interrupted"
  >()
})

it("an MCP server needs the tools' services but no approver, and a client's failures are typed", () => {
  const served = McpServer.http(needy, { port: 0 })
  expectTypeOf<Effect.Effect.Context<typeof served>>().toEqualTypeOf<Db | Scope.Scope>()
  type Reason = Extract<Toolkit.Failure<McpClient.Tools>, { _tag: "ToolExecutionError" }>["reason"]
  expectTypeOf<Reason["_tag"]>().toEqualTypeOf<"McpToolError" | "McpDisconnected" | "ToolDefect">()
})
