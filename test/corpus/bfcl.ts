/** Every BFCL tool registers, and with repair off its expected calls get the verdict that ajv gives them. */
import assert from "node:assert/strict"
import { Batch } from "effect-toolcall"
import { OpenAiChat } from "effect-toolcall/wire"
import { ajv } from "../support/schema-rules.ts"
import type { BfclCase } from "./bfcl-cases.ts"
import { check, run, tally } from "./report.ts"

export const checkBfcl = async (cases: Array<BfclCase>) => {
  const counts = tally()
  for (const { calls, id, schemas, toolkit: make } of cases) {
    await check(id, async () => {
      const toolkit = make()
      const aliases = new Map(
        OpenAiChat.tools(toolkit).map(({ function: { name } }, i) => [toolkit.tools[i]!.name, name])
      )
      const sent = calls.map((call, i) => ({
        id: `c${i}`,
        name: aliases.get(call.name)!,
        arguments: JSON.stringify(call.arguments)
      }))
      const outcomes = await run(Batch.settle(toolkit, sent, { repair: false }))
      calls.forEach(({ arguments: args, name }, i) => {
        const outcome = outcomes[i]!
        const valid = ajv.validate(schemas.get(name), args)
        assert.deepEqual(
          [outcome.toolName, outcome._tag === "Failure" ? outcome.error._tag : JSON.parse(outcome.text)],
          [name, valid ? args : "InvalidToolArgs"],
          outcome.text
        )
        counts.add(valid ? "calls accepted" : "calls refused")
      })
      counts.add("tools", toolkit.tools.length)
    })
  }
  counts.print("BFCL against ajv")
}
