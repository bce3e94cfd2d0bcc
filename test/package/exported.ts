// A user's module that is compiled with `declaration`, so each inferred type must have a name that the user can reach.
import { Effect } from "effect"
import { Batch, Permission, Tool, Toolkit } from "effect-toolcall"
import { Agent } from "effect-toolcall/agent"
import { CodeMode } from "effect-toolcall/code-mode"

export const tool = Tool.make("tool", { description: "", run: () => Effect.void })
export const toolkit = Toolkit.make(tool, CodeMode.tool(Toolkit.make(tool))).pipe(Permission.askUnlessReadOnly())
export const run = Agent.run({ toolkit, prompt: "", stopOn: ["ToolDenied"] })
export const batch = Batch.run(toolkit, []).pipe(Batch.catchTags({ ToolTimeout: () => Effect.void }))
