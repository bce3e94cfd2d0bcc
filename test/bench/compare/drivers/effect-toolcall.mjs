import { Cause, Effect, Exit, Logger, LogLevel, Schema } from "effect"
import { Agent, OpenAiCompatible, Tool, Toolkit } from "../../library.mjs"
import { effectFailures } from "./failures.mjs"
import { effectFields } from "./inputs.mjs"

export default {
  name: "This library",
  packages: ["effect"],
  base: "`Agent.run` with `OpenAiCompatible`, and tools from `Tool.fromPromise`. The program in 15 gets the failure through `stopOn`.",
  settings: {
    onExit: { scenarios: [5], text: "`onExit`, to keep the conversation" },
    timeout: { scenarios: [6], text: "`timeout` on the tool; the default is five minutes" },
    exclusive: { scenarios: [14], text: "`Tool.exclusive` on the write" }
  },

  open({ on, report, tools, url }) {
    const toolkit = Toolkit.make(
      ...tools.map(({ description, input, limit, name, run, writes }) => {
        const tool = Tool.fromPromise(name, {
          description,
          input: Schema.Struct(effectFields(input)),
          ...(on.timeout && { timeout: limit }),
          run: (args, { signal }) => run(args, signal)
        })
        return on.exclusive && writes ? Tool.exclusive(tool) : tool
      })
    )
    const model = OpenAiCompatible.layer({ baseUrl: url, model: "scripted" })
    let messages = []
    return async (prompt, signal) => {
      const exit = await Agent.run({
        toolkit,
        messages,
        prompt,
        ...(on.onExit && { onExit: (transcript) => Effect.sync(() => (messages = transcript.messages)) })
      }).pipe(Effect.provide(model), Logger.withMinimumLogLevel(LogLevel.None), (run) =>
        Effect.runPromiseExit(run, { signal })
      )
      if (Exit.isFailure(exit)) throw Cause.squash(exit.cause)
      for (const { error } of exit.value.outcomes) if (error?.reason?._tag === "ToolDefect") report(error.reason.defect)
      messages = exit.value.messages
      return exit.value.text
    }
  },

  program: (tags) => `${effectFailures(tags)}
import { Tool, Toolkit } from "../../../../dist/index.js"
import { Agent } from "../../../../dist/agent/index.js"
const toolkit = Toolkit.make(Tool.make("order", { description: "Order.", failure, run }))
Agent.run({ toolkit, prompt: "Go on.", stopOn: ["ToolExecutionError"] }).pipe(
  Effect.catchTag("RunStopped", ({ error: { reason } }) =>
    Effect.succeed(reason._tag === "ToolDefect" ? "a bug" : handle(reason)))
)`
}
