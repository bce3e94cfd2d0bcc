import { Effect, Schema } from "effect"
import { Tool, Toolkit } from "effect-toolcall"
import { CodeMode } from "effect-toolcall/code-mode"
import { fromJsonSchema } from "effect-toolcall/json-schema"
import { expect, it } from "vitest"
import { compile } from "../support/compile.ts"
import { SoldOut } from "../support/scripts.ts"

const run = () => Effect.never
const raw = (name: string, schema: object, description = "") =>
  Tool.make(name, { description, input: fromJsonSchema(schema), run })

it("shows inputs, outputs, failures, descriptions and constraints", () => {
  const input = Schema.Struct({
    sku: Schema.String,
    n: Schema.optional(Schema.Number.pipe(Schema.lessThanOrEqualTo(9, { description: "How many." })))
  })
  const order = Tool.make("order", {
    description: "Place an order.",
    input,
    output: Schema.Array(Schema.Literal("a", "b")),
    failure: SoldOut,
    run
  })
  expect(CodeMode.declarations(Toolkit.make(order, Tool.make("shop.ping", { description: "", run })))).toBe(
    `type OrderFailure = { sku: string; _tag: "SoldOut" }

declare const tools: {
  /**
   * Place an order.
   * @throws {OrderFailure}
   */
  order(input: {
    sku: string
    /** How many. @maximum 9 */
    n?: number
  }): Promise<("a" | "b")[]>
  "shop.ping"(input?: {}): Promise<unknown>
}`
  )
})

it("types reused and recursive references and tuples, and keeps hostile text in its place", () => {
  const $defs = {
    promise: {
      type: "object",
      properties: {
        at: { prefixItems: [{ type: "string" }, { type: "integer" }], items: false },
        next: { $ref: "#/$defs/promise" }
      }
    }
  }
  const hostile = '*/ declare const escaped: 1 /*\n"\u2028`'
  const declared = CodeMode.declarations(
    Toolkit.make(
      raw("a", { properties: { x: { $ref: "#/$defs/promise" }, y: { $ref: "#/$defs/promise" } }, $defs }),
      raw("new", { properties: { x: { $ref: "#/$defs/promise" } }, $defs: { promise: { type: ["string", "null"] } } }),
      raw("c", {
        properties: {
          x: { anyOf: [{ type: "array", items: { type: ["string", "null"] } }, { type: "boolean" }] },
          z: { type: "array" },
          y: { type: "array", items: { enum: [1, 2] } }
        }
      }),
      raw(hostile, { properties: { [hostile]: { const: hostile, description: hostile, pattern: "a*/" } } }, hostile)
    )
  )
  const uses = `
    tools.a({ y: { next: { next: { at: ["", 1] } } } }); tools.new({ x: null }); tools.c({ x: [null], y: [1] })
    // @ts-expect-error
    tools.a({ y: { next: { at: [1, ""] } } })
    // @ts-expect-error
    tools.c({ z: 1 })
    // @ts-expect-error
    tools.new({ x: {} })
    // @ts-expect-error
    escaped`
  expect(compile([`${declared}\n${uses}`])).toEqual([])
})
