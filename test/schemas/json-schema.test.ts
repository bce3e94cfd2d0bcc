import { createServer } from "node:http"
import type { AddressInfo } from "node:net"
import { expect, it } from "@effect/vitest"
import { Ajv2020 } from "ajv/dist/2020.js"
import { Effect, Schema } from "effect"
import { Tool } from "effect-toolcall"
import { fromJsonSchema } from "effect-toolcall/json-schema"
import { kind, once, valueOf } from "../support/core.ts"

const echo = (input: Schema.Schema<any>) => Tool.make("t", { description: "", input, run: Effect.succeed })
const order = {
  type: "object",
  properties: {
    rows: { type: "array", items: { $ref: "#/$defs/row" } },
    size: { enum: ["s", "m"] },
    note: { type: "string" }
  },
  required: ["note"],
  additionalProperties: false,
  $defs: { row: { type: "object", properties: { qty: { type: "integer", minimum: 1 } }, additionalProperties: false } }
}

it.effect("shows the model the schema as it was given, and validates against it", () =>
  Effect.gen(function* () {
    const tool = echo(fromJsonSchema(order))
    expect(tool.inputSchema).toEqual(order)
    expect(valueOf(yield* once(tool, { note: "", rows: [{ qty: 1 }] }))).toEqual({ note: "", rows: [{ qty: 1 }] })
    const { text } = yield* once(tool, { rows: [{ qty: 0 }, { qty: "many" }, { qyt: 1 }], size: "xl" })
    expect(text.split("\n").slice(1, -1)).toEqual([
      "- note: is missing; expected string",
      "- rows[0].qty: must be >= 1, got 0",
      '- rows[1].qty: expected integer, got "many"',
      '- rows[2].qyt: is not a known field. Did you mean "qty"?',
      '- size: expected "s" or "m", got "xl"'
    ])
  })
)

it("reads draft 7 tuples and definitions, and 2020-12 tuples", () => {
  const draft7 = {
    $schema: "http://json-schema.org/draft-07/schema#",
    items: [{ $ref: "#/definitions/n" }],
    additionalItems: false,
    definitions: { n: { type: "number" } }
  }
  for (const schema of [draft7, { prefixItems: [{ type: "number" }], items: false }]) {
    expect([[1], ["1"], [1, 2]].map((value) => Schema.is(fromJsonSchema(schema))(value))).toEqual([true, false, false])
  }
})

it("checks formats only when asked, and never mistakes a property for the keyword", () => {
  const schema = { properties: { format: { type: "string", format: "email" } } }
  expect([{ format: "x" }, { format: 1 }].map((value) => Schema.is(fromJsonSchema(schema))(value))).toEqual([
    true,
    false
  ])
  expect(Schema.is(fromJsonSchema(schema, { formats: true }))({ format: "x" })).toBe(false)
})

it.effect("keeps its references working inside an effect/Schema", () =>
  Effect.gen(function* () {
    const tool = echo(Schema.Struct({ order: fromJsonSchema(order) }))
    const shown = new Ajv2020().compile(tool.inputSchema)
    for (const qty of [0, 1]) {
      const args = { order: { note: "", rows: [{ qty }] } }
      expect([shown(args), kind(yield* once(tool, args)) === "Success"]).toEqual([qty === 1, qty === 1])
    }
  })
)

it("refuses a remote reference without fetching it", async () => {
  let requests = 0
  const server = createServer((_, response) => {
    requests++
    return response.end("{}")
  })
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve))
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/a.json`
  for (const schema of [
    { properties: { a: { $ref: url } } },
    { $id: url, not: { $ref: "b.json" } },
    { $ref: "#/x", x: { $ref: url } }
  ]) {
    expect(() => fromJsonSchema(schema)).toThrow(/remote reference.*never fetched/)
  }
  expect(Schema.is(fromJsonSchema({ $ref: url, $defs: { a: { $id: url, type: "number" } } }))(1)).toBe(true)
  await fetch(url)
  server.close()
  expect(requests).toBe(1)
})

it.each([
  [{ $ref: "#/$defs/gone" }, "points at nothing"],
  [{ type: "dict" }, 'the type "dict"'],
  [{ $schema: "http://json-schema.org/draft-04/schema#" }, "dialect"],
  ['{"type":"object"}', "JSON.parse it first"]
])("refuses %j", (schema, message) => {
  expect(() => fromJsonSchema(schema as object)).toThrow(message)
})

it("treats the text of a schema as text, though it is compiled", () => {
  const hostile = "\"]);globalThis.ran=1;//'`${globalThis.ran=1}`\\\n\u2028"
  const is = Schema.is(fromJsonSchema({ properties: { [hostile]: { const: hostile } }, required: [hostile] }))
  expect([is({ [hostile]: hostile }), is({}), "ran" in globalThis]).toEqual([true, false, false])
})
