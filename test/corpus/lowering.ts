/** Every BFCL and recorded schema, lowered for each provider, keeps that provider's rules and still allows its calls. */
import assert from "node:assert/strict"
import { Effect } from "effect"
import { Tool, Toolkit } from "effect-toolcall"
import { fromJsonSchema } from "effect-toolcall/json-schema"
import { ajv, schemaViolations, type Target, targets } from "../support/schema-rules.ts"
import type { BfclCase } from "./bfcl-cases.ts"
import { recordings } from "./replies.ts"
import { check, tally } from "./report.ts"

const recordedToolkits = (folder: string) => {
  const declared = recordings(folder)
    .flatMap(({ request }) => request?.tools ?? [])
    .map((tool) => tool.function ?? tool)
  const distinct = new Map(
    declared
      .filter((tool) => tool.parameters ?? tool.input_schema)
      .map((tool) => [JSON.stringify([tool.name, tool.parameters ?? tool.input_schema]), tool])
  )
  return [...distinct.values()].map(({ input_schema, name, parameters }) => ({
    id: `recorded ${name}`,
    calls: [] as BfclCase["calls"],
    toolkit: () =>
      Toolkit.make(
        Tool.make(name ?? "unnamed", {
          description: "",
          input: fromJsonSchema(parameters ?? input_schema),
          run: Effect.succeed
        })
      )
  }))
}

export const checkLowering = async (folder: string, cases: Array<BfclCase>) => {
  const sources = [...cases, ...recordedToolkits(folder)]
  for (const [target, declare] of Object.entries(targets)) {
    const counts = tally()
    for (const { calls, id, toolkit: make } of sources) {
      await check(`${id}, ${target}`, () => {
        const toolkit = make()
        const { findings, tools } = declare(toolkit)
        tools.forEach((tool, i) => {
          const { inputSchema, name } = toolkit.tools[i]!
          const kinds = new Set(findings.flatMap(({ kind, toolName }) => (toolName === name ? kind : [])))
          assert.deepEqual(schemaViolations(target as Target, tool), [])
          assert.equal(kinds.has("not-strict"), target.endsWith("strict") && !tool.strict)
          for (const label of ["tools", ...kinds]) counts.add(label)
          // Strict mode narrows on purpose: it closes objects, and OpenAI's requires every field.
          for (const call of tool.strict ? [] : calls.filter((each) => each.name === name)) {
            assert(
              !ajv.validate(inputSchema, call.arguments) || ajv.validate(tool.parameters, call.arguments),
              "a valid call no longer fits"
            )
          }
        })
      })
    }
    counts.print(`Lowered for ${target}`)
  }
}
