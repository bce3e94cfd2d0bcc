import { expect, it } from "@effect/vitest"
import { Effect, Schema } from "effect"
import { Tool, Toolkit } from "effect-toolcall"
import { fromJsonSchema } from "effect-toolcall/json-schema"
import { z } from "zod"
import { kind, once, valueOf } from "../support/core.ts"
import { ajv, schemaViolations, type Target, targets } from "../support/schema-rules.ts"

const echo = (input: Tool.AnySchema | undefined, name = "t") =>
  Tool.make(name, { description: "", input, run: Effect.succeed })
const raw = (properties: object, rest: object = {}) => fromJsonSchema({ type: "object", properties, ...rest })
const lower = (target: Target, input: Tool.AnySchema) => {
  const { findings, tools } = targets[target](Toolkit.make(echo(input)))
  return { ...tools[0]!, findings: findings.map(({ kind: what, message }) => `${what} ${message}`) }
}

interface Tree {
  readonly name: string
  readonly kids: ReadonlyArray<Tree>
}
const Tree: Schema.Schema<Tree> = Schema.Struct({
  name: Schema.String,
  kids: Schema.Array(Schema.suspend(() => Tree))
}).annotations({ identifier: "Tree" })
const ZodTree = z.object({
  name: z.string(),
  get kids() {
    return z.array(ZodTree)
  }
})
const tree = { name: "a", kids: [{ name: "b", kids: [] }] }
const string = { type: "string" }
const book = raw({ isbn: string, title: string }, { anyOf: [{ required: ["isbn"] }, { required: ["title"] }] })
const point = { type: "object", properties: { x: { type: "number" } }, required: ["x"] }

/** Each with a valid call, and whether OpenAI and Anthropic can be strict about it. */
const cases: Record<string, [input: Tool.AnySchema | undefined, sample: object, openAi: boolean, anthropic: boolean]> =
  {
    "no arguments": [undefined, {}, true, true],
    "a union of required keys at the root": [book, { isbn: "1" }, false, false],
    "a union of structs at the root": [
      Schema.Union(Schema.TaggedStruct("a", { n: Schema.Number }), Schema.TaggedStruct("b", {})),
      { _tag: "b" },
      false,
      false
    ],
    "a reference and allOf at the root": [
      fromJsonSchema({ $ref: "#/definitions/p", allOf: [{ properties: { y: string } }], definitions: { p: point } }),
      { x: 1, y: "" },
      true,
      true
    ],
    "an array without items": [raw({ a: { type: "array" } }), { a: [1] }, false, false],
    "a tuple": [Schema.Struct({ a: Schema.Tuple(Schema.String, Schema.Number) }), { a: ["", 1] }, true, true],
    "a draft 7 tuple": [
      raw({ a: { type: "array", items: [string, string], additionalItems: false } }),
      { a: ["", ""] },
      true,
      true
    ],
    recursion: [Tree, tree, true, false],
    "recursion through the root": [ZodTree, tree, true, false],
    "a shared definition with a description beside it": [
      raw({ a: { $ref: "#/$defs/p", description: "From" }, b: { $ref: "#/properties/a" } }, { $defs: { p: point } }),
      { a: { x: 1 }, b: { x: 2 } },
      true,
      true
    ],
    "a dictionary": [
      Schema.Struct({ a: Schema.Record({ key: Schema.String, value: Schema.Number }) }),
      { a: { k: 1 } },
      false,
      false
    ],
    "any value": [Schema.Struct({ a: Schema.Unknown }), { a: 1 }, false, false],
    "a field that is optional and nullable": [
      Schema.Struct({ a: Schema.optional(Schema.NullOr(Schema.String)) }),
      { a: "" },
      false,
      true
    ],
    "oneOf beside a type": [
      raw({ a: { type: "object", oneOf: [point, { properties: { y: string }, required: ["y"] }] } }),
      { a: { y: "" } },
      true,
      true
    ],
    "bounds and formats": [
      z.object({ a: z.url().max(99), b: z.array(z.int().min(1)).min(2), c: z.email() }),
      { a: "https://example.com", b: [1, 2], c: "a@example.com" },
      true,
      true
    ],
    "properties named like keywords": [
      raw(
        { const: string, $ref: string, items: { enum: [10, 20] }, type: { type: ["integer", "null"] } },
        { required: ["type"] }
      ),
      { const: "", $ref: "", items: 10, type: 1 },
      true,
      true
    ]
  }

it.each(Object.keys(cases))(
  "%s is accepted everywhere, still allows a valid call, and is strict where it can be",
  (name) => {
    const [input, sample, openAi, anthropic] = cases[name]!
    for (const [target, declare] of Object.entries(targets)) {
      const {
        findings,
        tools: [tool]
      } = declare(Toolkit.make(echo(input)))
      const strict = target.endsWith("strict") && (target.startsWith("anthropic") ? anthropic : openAi)
      expect([target, ...schemaViolations(target as Target, tool!)]).toEqual([target])
      expect([
        target,
        tool!.strict === true,
        ajv.validate(
          JSON.parse(JSON.stringify(tool!.parameters), (key, value) => (key === "nullable" ? undefined : value)),
          sample
        )
      ]).toEqual([target, strict, true])
      expect(findings.some((finding) => finding.kind === "not-strict")).toBe(target.endsWith("strict") && !strict)
    }
  }
)

it.effect("a union at the root is described and reported, and still enforced", () =>
  Effect.gen(function* () {
    expect(lower("anthropic", book)).toMatchObject({
      parameters: {
        properties: { isbn: string, title: string },
        description: "Use one of these forms: {isbn} or {title}."
      },
      findings: [expect.stringMatching(/^loosened the union at the root/)]
    })
    expect(kind(yield* once(echo(book), {}))).toBe("InvalidToolArgs")
  })
)

it("a constraint that a provider does not take moves into the description", () => {
  const input = raw(
    { n: { type: "integer", description: "Copies.", minimum: 1 }, u: { type: "string", format: "uri" } },
    { required: ["n", "u"] }
  )
  expect(lower("anthropic strict", input)).toMatchObject({
    parameters: { properties: { n: { description: "Copies. (minimum: 1)" }, u: { format: "uri" } } },
    findings: ["loosened n: minimum moved into the description"]
  })
  expect(lower("chat strict", input).parameters.properties).toEqual({
    n: { type: "integer", description: "Copies.", minimum: 1 },
    u: { type: "string", description: '(format: "uri")' }
  })
  expect(lower("chat", input)).toMatchObject({ parameters: echo(input).inputSchema, findings: [] })
})

it.effect("the null that strict mode makes a model send for an optional field reads as absent", () =>
  Effect.gen(function* () {
    const input = Schema.Struct({ page: Schema.optionalWith(Schema.Int, { default: () => 1 }) })
    expect(ajv.validate(lower("responses strict", input).parameters, { page: null })).toBe(true)
    expect(valueOf(yield* once(echo(input), { page: null }))).toEqual({ page: 1 })
  })
)

it("Gemini gets OpenAPI's forms", () => {
  const input = raw(
    { const: { const: "x" }, size: { enum: [10, 20] }, n: { type: ["integer", "null"] } },
    { $schema: "http://json-schema.org/draft-07/schema#", propertyNames: { maxLength: 9 } }
  )
  expect(lower("gemini", input).parameters).toEqual({
    type: "object",
    description: '(propertyNames: {"maxLength":9})',
    properties: {
      const: { type: "string", enum: ["x"] },
      size: { type: "number", description: "(enum: [10,20])" },
      n: { type: "integer", nullable: true }
    },
    required: []
  })
})

it("a schema over a strict limit falls back, and Anthropic's limits are shared by the request", () => {
  const nested = (levels: number): object =>
    levels === 0 ? string : { type: "object", properties: { a: nested(levels - 1) }, required: ["a"] }
  expect([10, 11].map((levels) => lower("chat strict", fromJsonSchema(nested(levels))).strict)).toEqual([
    true,
    undefined
  ])
  expect(lower("chat strict", raw({ a: { enum: Array.from({ length: 1001 }, (_, i) => i) } })).findings).toEqual([
    "not-strict it has over 1,000 enum values"
  ])
  const strictCount = (input: Tool.AnySchema | undefined) =>
    targets["anthropic strict"](
      Toolkit.make(...Array.from({ length: 30 }, (_, i) => echo(input, `t${i}`)))
    ).tools.filter(({ strict }) => strict).length
  expect(
    [undefined, raw({ a: string, b: string }), raw({ a: { type: ["string", "null"] } }, { required: ["a"] })].map(
      strictCount
    )
  ).toEqual([20, 12, 16])
})

it("definitions that each use the next one twice do not blow up", () => {
  const $defs = Object.fromEntries(
    Array.from({ length: 40 }, (_, i) => [
      `d${i}`,
      i === 39
        ? string
        : { type: "object", properties: { a: { $ref: `#/$defs/d${i + 1}` }, b: { $ref: `#/$defs/d${i + 1}` } } }
    ])
  )
  for (const target of Object.keys(targets) as Array<Target>) {
    expect(JSON.stringify(lower(target, raw({ a: { $ref: "#/$defs/d0" } }, { $defs })).parameters).length).toBeLessThan(
      1e6
    )
  }
})

it("what cannot be mended is reported as refused, for that provider only", () => {
  const toolkit = Toolkit.make(
    echo(raw({ año: string }), "2fa"),
    ...Array.from({ length: 128 }, (_, i) => echo(undefined, `t${i}`))
  )
  const refused = (target: Target) =>
    targets[target](toolkit).findings.flatMap((finding) => (finding.kind === "refused" ? finding.message : []))
  expect((["chat", "responses", "anthropic", "gemini"] as const).map(refused)).toEqual([
    [expect.stringContaining("limit of 128")],
    [],
    [expect.stringContaining('"año"')],
    [expect.stringContaining("start with a letter")]
  ])
})
