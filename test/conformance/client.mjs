// The client that the suite's client scenarios start, with their server's URL as the last argument.
import { Effect } from "effect"
import { Batch } from "effect-toolcall"
import { McpClient } from "effect-toolcall/mcp"

await Effect.gen(function* () {
  const { toolkit } = yield* McpClient.connect({ url: process.argv.at(-1) })
  yield* Batch.run(
    toolkit,
    toolkit.tools.map(({ name }) => ({ id: name, name, arguments: name === "add_numbers" ? { a: 1, b: 2 } : {} }))
  )
}).pipe(Effect.scoped, Effect.runPromise)
