import assert from "node:assert/strict"
import { setTimeout as sleep } from "node:timers/promises"
import { experimental_runCodeMode as runCodeMode } from "@ai-sdk/code-mode"
import { tool } from "ai"
import { ManagedRuntime, Schema } from "effect"
import { z } from "zod"
import { CodeMode, Sandbox, Tool, Toolkit } from "./library.mjs"
import { heading, race, row } from "./measure.mjs"

const table = Array.from({ length: 14_000 }, (_, id) => ({
  id,
  name: `customer ${id}`,
  city: "Springfield",
  total: id * 1.5
}))
const add = async ({ a, b }) => a + b
const rows = async () => table
const toolkit = Toolkit.make(
  Tool.fromPromise("add", { description: "", input: Schema.Struct({ a: Schema.Number, b: Schema.Number }), run: add }),
  Tool.fromPromise("rows", { description: "", run: rows })
)
const tools = {
  add: tool({ inputSchema: z.object({ a: z.number(), b: z.number() }), execute: add }),
  rows: tool({ inputSchema: z.object({}), execute: rows })
}
// The peer fails a run at its limits where we queue, so they are raised out of the way.
const options = { executionPolicy: { maxBridgeRequests: 2000, maxInFlightBridgeRequests: 200 } }
const runtime = ManagedRuntime.make(Sandbox.layer())

const scenarios = [
  ["Fresh run after idle", "return 1 + 1", 2, 4, { rounds: 41, before: () => sleep(60) }],
  ["Fresh runs back to back", "return 1 + 1", 2, 2, { rounds: 9, times: 30 }],
  [
    "1,000 sequential calls",
    "let n = 0; for (let i = 0; i < 1000; i++) n = await tools.add({ a: n, b: 1 }); return n",
    1000,
    2,
    { rounds: 9 }
  ],
  [
    "100 parallel calls",
    "return (await Promise.all(Array.from({ length: 100 }, (_, a) => tools.add({ a, b: 1 }))))[99]",
    100,
    3,
    { rounds: 41 }
  ],
  ["1 MB of rows, in and out", "return await tools.rows({})", table, 7, { rounds: 7 }]
]

heading("Code mode, median ms", "Scenario", "@ai-sdk/code-mode", "effect-toolcall", "Ratio", "Target")
for (const [name, js, expected, target, { before = () => sleep(20), rounds, times = 1 }] of scenarios) {
  const repeated = (run) => async () => {
    const results = []
    while (results.length < times) results.push(await run())
    return results
  }
  const [peer, ours] = await race(
    [
      repeated(() => runCodeMode({ js, tools, options })),
      repeated(async () => (await runtime.runPromise(CodeMode.run(toolkit, js))).value)
    ],
    { rounds, before, check: (results) => results.forEach((result) => assert.deepEqual(result, expected)) }
  )
  row(name, peer / times, ours / times, peer / ours, target)
}
await runtime.dispose()
