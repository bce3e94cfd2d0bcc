import { describe, expect, it } from "@effect/vitest"
import { Effect, FastCheck as fc, Schema } from "effect"
import { Batch, Tool, Toolkit } from "effect-toolcall"
import { fromJsonSchema } from "effect-toolcall/json-schema"
import { call, errorOf, kind, once, seeded, valueOf } from "../support/core.ts"
import { manglings } from "../../src/testing/manglings.ts"

const echo = (input: Schema.Schema<any, any>) => Tool.make("t", { description: "", input, run: Effect.succeed })
const fields = (properties: object, rest: object = {}) =>
  echo(fromJsonSchema({ type: "object", properties, additionalProperties: false, ...rest }))
const [string, integer, number, boolean] = ["string", "integer", "number", "boolean"].map((type) => ({ type }))
const list = (items: unknown) => ({ type: "array", items })
const object = (properties: object) => ({
  type: "object",
  properties,
  required: Object.keys(properties),
  additionalProperties: false
})
const listed = ({ repairs }: { repairs: ReadonlyArray<{ kind: string; path: ReadonlyArray<unknown> }> }) =>
  repairs.map(({ kind: what, path }) => [what, ...path].join(" ")).join(", ")

describe("syntax", () => {
  const tool = fields({ a: {}, b: {} })

  it.effect.each([
    ['```json\n{"a":1}\n```', { a: 1 }, "code-fence"],
    ['{"a":[1,],}', { a: [1] }, "trailing-comma a, trailing-comma"],
    [`{"a":'it\\'s "so"'}`, { a: `it's "so"` }, "single-quotes a"],
    ["{a:1}", { a: 1 }, "bare-key a"],
    ['{"a":1 // one\n /* two */}', { a: 1 }, "comment"],
    ['{"a":[True,None]}', { a: [true, null] }, "python-literal a 0, python-literal a 1"],
    ['{"a":"x\ty\nz"}', { a: "x\ty\nz" }, "raw-control-character a"],
    ['{"a": \\n[1,9]}', { a: [1, 9] }, "stray-escape a"],
    [JSON.stringify(JSON.stringify('{"a":4}')), { a: 4 }, "double-encoded, double-encoded"],
    ['{"a":1}<|eot_id|></s>', { a: 1 }, "end-of-turn-token"],
    ['{"a":1,"b":2} {"b":2,"a":1}', { a: 1, b: 2 }, "repeated-object"],
    ['{"a":"Option D:\\nNone",}', { a: "Option D:\nNone" }, "trailing-comma"],
    ["  ", {}, "empty-arguments"],
    [null, {}, "empty-arguments"]
  ] as const)("mends %j, unless repair is off", ([text, value, repairs]) =>
    Effect.gen(function* () {
      const outcome = yield* once(tool, text)
      expect([valueOf(outcome), listed(outcome)]).toEqual([value, repairs])
      expect(kind(yield* once(tool, text, { repair: false }))).toBe("InvalidToolArgs")
    })
  )

  it.effect.each([
    ['{"a":2*3}', "arithmetic"],
    ['{"a":7 // 2\n}', "arithmetic"],
    ['{"a":1,234}', "expected a key"],
    ['{"a":007}', "expected"],
    ['{"a":NaN}', "expected a JSON value"],
    ["purge everything", "expected a JSON value"],
    ['{"a":1} and then {"a":2}', "expected the end"],
    ['{"a":1}{"a":2}', "separate call"],
    ['{"a":1}{"a', "cut off"],
    ['```json\n{"a":"x\n```', "cut off"],
    ['"{\\"a\\":[1"', "cut off"],
    ['{"a":"D:\\work\\temp\\new"}', "backslash twice"],
    ["{'a':'C:\\temp\\new'}", "Windows path"],
    ...["C:\\\\Users\\new", "\\\\server\\temp", ".\\temp", "cd c:\\temp"].map(
      (path) => [`{"a":"${path}",}`, "Windows path"] as const
    ),
    ['{"a":9007199254740993}', "2^53"]
  ] as const)("refuses %j, with the reason", ([text, reason]) =>
    Effect.map(once(tool, text), (outcome) =>
      expect([kind(outcome), outcome.text]).toEqual(["InvalidToolArgs", expect.stringContaining(reason)])
    )
  )
})

describe("shape", () => {
  const cat = object({ kind: { const: "cat" }, lives: integer })
  const dog = object({ kind: { const: "dog" }, tricks: list(string) })

  it.effect.each([
    [integer, '"2"', 2, "string-to-number v"],
    [number, '"-2.5e3"', -2500, "string-to-number v"],
    [boolean, '"False"', false, "string-to-boolean v"],
    [string, "42", "42", "number-to-string v"],
    [string, "9007199254740993", "9007199254740993", "number-to-string v"],
    [{ type: ["integer", "null"] }, '"2"', 2, "string-to-number v"],
    [{ enum: [10, 20] }, '"20"', 20, "string-to-number v"],
    [{ enum: ["celsius", "kelvin"] }, '"Celsius"', "celsius", "enum-case v"],
    [
      list(object({ sku: integer })),
      JSON.stringify('[{"sku":"1"}]'),
      [{ sku: 1 }],
      "string-to-json v, string-to-number v 0 sku"
    ],
    [object({ on: boolean }), `"{'on': True}"`, { on: true }, "string-to-json v"],
    [list(string), '"a"', ["a"], "single-to-list v"],
    [list(object({ n: integer })), '{"n":"1"}', [{ n: 1 }], "single-to-list v, string-to-number v 0 n"],
    [{ anyOf: [integer, list(integer)] }, '"5"', 5, "string-to-number v"],
    [{ oneOf: [cat, dog] }, '{"kind":"cat","lives":"9"}', { kind: "cat", lives: 9 }, "string-to-number v lives"],
    [{ prefixItems: [string, integer] }, '["1","1"]', ["1", 1], "string-to-number v 1"],
    [{ allOf: [{ $ref: "#" }] }, '{"v":{"v":null}}', { v: {} }, "null-for-optional v v v"],
    [{ additionalProperties: integer }, '{"x":"1"}', { x: 1 }, "string-to-number v x"],
    [integer, "null", undefined, "null-for-optional v"],
    [{ type: ["integer", "null"] }, "null", null, ""],
    [string, '"[1,2]"', "[1,2]", ""],
    [string, '"x}{y"', "x}{y", ""]
  ] as const)("reads %j", ([schema, written, value, repairs]) =>
    Effect.map(once(fields({ v: schema }), `{"v":${written}}`), (outcome) =>
      expect([valueOf(outcome).v, listed(outcome)]).toEqual([value, repairs])
    )
  )

  it.effect.each([
    ...[
      '""',
      '" "',
      '"2 or 3"',
      '"2.5"',
      '"1,234"',
      '"0x10"',
      '"007"',
      '"1+1"',
      "true",
      '"9007199254740993"',
      "9007199254740993",
      '"2.00000000000000000001"'
    ].map((written) => [integer, written]),
    ...['"yes"', '"1"', "0", '""'].map((written) => [boolean, written]),
    ...["1.0", "1.10", "1e3", "true", '["a"]'].map((written) => [string, written]),
    ...['"a, b"', '""', '"None"', JSON.stringify('["a", "b'), JSON.stringify('["C:\\temp"]')].map((written) => [
      list(string),
      written
    ]),
    [number, "9007199254740993"],
    [number, '"9007199254740993e0"'],
    [integer, '"1e-400"'],
    [list(string), `"{'a'}"`],
    [list(list(integer)), "[1,2]"],
    [{ enum: ["mb", "MB"] }, '"Mb"'],
    [{ anyOf: [integer, list(string)] }, '"5"'],
    [{ anyOf: [object({ a: integer, b: integer }), object({ a: string, b: string })] }, '{"a":1,"b":"2"}'],
    [object({ n: integer }), '{"n":null}']
  ] as Array<[object, string]>)("refuses %j", ([schema, written]) =>
    Effect.map(once(fields({ v: schema }), `{"v":${written}}`), (outcome) =>
      expect(kind(outcome)).toBe("InvalidToolArgs")
    )
  )

  it.effect("a bare value fills the one required field, and a wrapper is opened if it names this tool", () =>
    Effect.gen(function* () {
      const tool = fields({ shelf: integer, note: string }, { required: ["shelf"] })
      const texts = ["7", '{"name":"t","arguments":{"shelf":7}}', '{"name":"t","arguments":"{\\"shelf\\":7}"}']
      const outcomes = yield* Effect.forEach(texts, (text) => once(tool, text))
      expect(outcomes.map(valueOf)).toEqual(texts.map(() => ({ shelf: 7 })))
      expect(outcomes.map(listed)).toEqual(["bare-value shelf", "wrapped-arguments", "wrapped-arguments"])
      expect((yield* once(fields({ shelf: integer }, { additionalProperties: true }), texts[1])).text).toContain(
        "the arguments themselves"
      )
      expect(kind(yield* once(tool, { name: "other", arguments: { shelf: 7 } }))).toBe("InvalidToolArgs")
      expect(kind(yield* once(fields({ a: integer, b: integer }, { required: ["a", "b"] }), "7"))).toBe(
        "InvalidToolArgs"
      )
    })
  )

  it.effect("null for an optional gives its default, and long digits reach a bigint whole", () =>
    Effect.gen(function* () {
      const input = Schema.Struct({
        page: Schema.optionalWith(Schema.Int, { default: () => 1 }),
        ticket: Schema.BigInt
      })
      const tool = Tool.make("t", { description: "", input, output: input, run: Effect.succeed })
      expect(valueOf(yield* once(tool, '{"page":null,"ticket":9007199254740993}'))).toEqual({
        page: 1,
        ticket: 9007199254740993n
      })
      expect((yield* once(tool, { ticket: 2 ** 53 })).text).toContain("may have been rounded")
    })
  )

  it.effect("an undeclared key is refused with the nearest field, and mended faults are not reported", () =>
    Effect.gen(function* () {
      const tool = echo(Schema.Struct({ copies: Schema.Int, dryRun: Schema.optional(Schema.Boolean) }))
      for (const dry_run of [true, null]) {
        expect(errorOf(yield* once(tool, { copies: "2", dry_run })).issues).toEqual([
          { path: ["dry_run"], message: 'is not a known field. Did you mean "dryRun"?' }
        ])
      }
    })
  )

  it.effect("locks and middleware see the input that the handler gets", () =>
    Effect.gen(function* () {
      const seen: Array<unknown> = []
      const tool = fields({ n: integer }).pipe(
        Tool.lockBy((input) => String(seen.push(input))),
        Tool.use((next, { input }) => {
          seen.push(input)
          return next
        })
      )
      const value = valueOf(yield* once(tool, "{n:'5'}"))
      expect([value, ...seen.map((input) => input === value)]).toEqual([{ n: 5 }, true, true])
    })
  )

  it.effect("a name resolves by letter case only if exactly one tool matches", () =>
    Effect.gen(function* () {
      const toolkit = Toolkit.make(
        ...["tide", "get", "GET"].map((name) => Tool.make(name, { description: "", run: () => Effect.void }))
      )
      const outcomes = yield* Batch.settle(toolkit, [call("Tide"), call("Get")])
      expect(outcomes.map((outcome) => [kind(outcome), outcome.toolName, listed(outcome)])).toEqual([
        ["Success", "tide", "name-case"],
        ["ToolNotFound", "Get", ""]
      ])
      expect(errorOf((yield* Batch.settle(toolkit, [call("Tide")], { repair: false }))[0]).nearest).toBe("tide")
    })
  )

  it.effect("a recursive union is mended without visiting a value once for each branch", () =>
    Effect.gen(function* () {
      const node = (tag: string) => ({
        type: "object",
        properties: { tag: { const: tag }, v: { $ref: "#/$defs/node" }, n: integer }
      })
      const tool = fields({ v: { $ref: "#/$defs/node" } }, { $defs: { node: { anyOf: [node("a"), node("b")] } } })
      const outcome = yield* once(tool, `{"v":${'{"tag":"b","v":'.repeat(60)}{"tag":"b","n":"1"}${"}".repeat(61)}`)
      expect([kind(outcome), outcome.repairs[0]!.path.length]).toEqual(["Success", 62])
    })
  )
})

describe("properties", () => {
  const Row = Schema.Struct({ sku: Schema.String, qty: Schema.Int, gift: Schema.optional(Schema.Boolean) })
  const Order = Schema.Struct({
    note: Schema.String,
    code: Schema.String,
    price: Schema.Number,
    size: Schema.optional(Schema.Literal("small", "LARGE")),
    tags: Schema.optional(Schema.Array(Schema.String)),
    rows: Schema.Array(Row),
    to: Schema.optional(Schema.Struct({ zip: Schema.String, floor: Schema.NullOr(Schema.Int) }))
  })
  const tool = echo(Order)
  const text = fc.string({
    unit: fc.constantFrom("a", "1", " ", '"', "'", "\\", "/", "\n", "\t", "{", "}", "[", ",", "`", "😀"),
    maxLength: 8
  })
  const orders = fc
    .record(
      {
        note: text,
        code: fc.nat().map(String),
        price: fc.double({ min: -1e9, max: 1e9, noNaN: true }),
        size: fc.constantFrom("small", "LARGE"),
        tags: fc.array(fc.stringMatching(/^[a-m]{1,4}$/), { maxLength: 2 }),
        rows: fc.array(
          fc.record({ sku: text, qty: fc.integer(), gift: fc.boolean() }, { requiredKeys: ["sku", "qty"] }),
          { maxLength: 2 }
        ),
        to: fc.record({ zip: fc.nat().map(String), floor: fc.option(fc.nat()) })
      },
      { requiredKeys: ["note", "code", "price", "rows"] }
    )
    .map((order) => JSON.parse(JSON.stringify(order)))
  const ways = fc.constantFrom(...Object.keys(manglings))

  it.live.prop(
    "valid input comes through unchanged, with no repairs",
    [fc.jsonValue().filter((value) => !/\d{16}[,\]}]|__proto__/.test(JSON.stringify([value]))), orders, fc.nat(2)],
    ([value, order, indent]) =>
      Effect.gen(function* () {
        for (const [each, args] of [
          [fields({ a: {} }), { a: value }],
          [tool, order]
        ]) {
          const written = JSON.stringify(args, null, indent)
          const outcome = yield* once(each, written)
          expect([valueOf(outcome), outcome.repairs]).toEqual([JSON.parse(written), []])
        }
      }),
    seeded(200)
  )

  it.live.prop(
    "a value mangled in any listed way comes back equal, and needs no repair a second time",
    [orders, ways],
    ([order, way]) =>
      Effect.gen(function* () {
        const first = yield* once(tool, manglings[way]!(order, tool.inputSchema, "t"))
        expect(valueOf(first)).toEqual(order)
        expect(yield* once(tool, first.text)).toMatchObject({ value: order, repairs: [] })
      }),
    seeded(800)
  )

  it.live.prop(
    "an object cut off anywhere after its first character never runs",
    [orders, fc.constantFrom("Python", "trailing commas", "bare keys", "structures as JSON strings", "enum case")],
    ([order, way]) =>
      Effect.gen(function* () {
        const whole = manglings[way]!(order, tool.inputSchema, "t")
        const cuts = Array.from({ length: whole.length - 1 }, (_, i) => call("t", whole.slice(0, i + 1)))
        const outcomes = yield* Batch.settle(Toolkit.make(echo(fromJsonSchema({}))), cuts)
        expect(new Set(outcomes.map((outcome) => errorOf(outcome).reason))).toEqual(new Set(["CutOff"]))
      }),
    seeded(25)
  )

  const pieces = [
    "{",
    "}",
    "[",
    "]",
    ":",
    ",",
    '"',
    "'",
    "\\",
    "\\u",
    "/*",
    "*/",
    "//",
    "\n",
    "```",
    "<|",
    "|>",
    "-",
    "1",
    "e",
    ".",
    "None",
    "a",
    '"__proto__"',
    '"constructor"',
    '"prototype"',
    '{"a":',
    '{"polluted":1}'
  ]
  it.live.prop(
    "arbitrary text gives a success or InvalidToolArgs, and touches no prototype",
    [
      fc.array(
        fc.oneof(
          fc.string({ unit: "binary" }),
          fc.string({ unit: fc.constantFrom(...pieces) }).map((rest) => `{"a":${rest}`)
        ),
        { minLength: 20, maxLength: 20 }
      )
    ],
    ([texts]) =>
      Effect.gen(function* () {
        const record = Schema.Record({ key: Schema.String, value: Schema.Unknown })
        const outcomes = yield* Batch.settle(
          Toolkit.make(echo(Schema.Struct({ a: record }))),
          texts.map((each) => call("t", each))
        )
        for (const outcome of outcomes) {
          if (outcome._tag === "Success") expect(Object.getPrototypeOf(outcome.value.a)).toBe(Object.prototype)
          else expect(kind(outcome)).toBe("InvalidToolArgs")
        }
        expect("polluted" in {}).toBe(false)
      }),
    seeded(150)
  )

  // Quadratic time would not end here. `npm run bench` measures the growth.
  it.effect.each(["\\n", "\n", "/**/", "//\n", "1,", "1 ", "1 //1", "9", "'',", "{},", "<|a", "```", " ", '"\\\\'])(
    "4 MiB of %j ends in an outcome",
    (piece) =>
      Effect.gen(function* () {
        const filler = piece.repeat((4 * 2 ** 20 - 20) / piece.length)
        const outcomes = yield* Batch.settle(
          Toolkit.make(fields({ a: {} })),
          [`{"a":[${filler}]}`, `{"a":"${filler}"}`, `{}${filler}`].map((each) => call("t", each))
        )
        expect(
          outcomes.filter(
            (outcome) => !["Success", "InvalidToolArgs"].includes(kind(outcome)) || outcome.repairs.length > 1000
          )
        ).toEqual([])
      })
  )
})
