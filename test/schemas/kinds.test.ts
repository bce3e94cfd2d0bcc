import * as Legacy from "@effect/schema/Schema"
import { describe, expect, it } from "@effect/vitest"
import { type } from "arktype"
import { Effect, Schema } from "effect"
import { Tool } from "effect-toolcall"
import { fromJsonSchema } from "effect-toolcall/json-schema"
import { fromLegacySchema } from "effect-toolcall/legacy-schema"
import { z } from "zod"
import * as mini from "zod/mini"
import { errorOf, kind, once, SECRET, valueOf } from "../support/core.ts"

const echo = (input: Tool.AnySchema) => Tool.make("t", { description: "", input, run: Effect.succeed })

const copies = { type: "integer", minimum: 1, description: "How many" }
const kinds = {
  effect: Schema.Struct({
    job: Schema.Struct({
      copies: Schema.Int.pipe(Schema.greaterThanOrEqualTo(1, { description: "How many" })),
      dryRun: Schema.optional(Schema.Boolean)
    })
  }),
  legacy: fromLegacySchema(
    Legacy.Struct({
      job: Legacy.Struct({
        copies: Legacy.Int.pipe(Legacy.greaterThanOrEqualTo(1, { description: "How many" })),
        dryRun: Legacy.optional(Legacy.Boolean)
      })
    })
  ),
  zod: z.object({ job: z.object({ copies: z.int().min(1).describe("How many"), dryRun: z.boolean().optional() }) }),
  "strict zod": z.object({
    job: z.strictObject({ copies: z.int().min(1).describe("How many"), dryRun: z.boolean().optional() })
  }),
  arktype: type({
    job: { "+": "reject", copies: type("number.integer >= 1").describe("How many"), "dryRun?": "boolean" }
  }),
  json: fromJsonSchema({
    properties: {
      job: { type: "object", properties: { copies, dryRun: { type: "boolean" } }, additionalProperties: false }
    }
  })
}

it.effect.each(Object.keys(kinds) as Array<keyof typeof kinds>)(
  "%s shows its bounds, is repaired, validates and names a misspelt key",
  (name) =>
    Effect.gen(function* () {
      const tool = echo(kinds[name])
      expect(tool.inputSchema).toMatchObject({ properties: { job: { properties: { copies } } } })
      expect(valueOf(yield* once(tool, { job: "{'copies': '2', 'dryRun': None}" }))).toEqual({ job: { copies: 2 } })
      expect(errorOf(yield* once(tool, { job: { copies: 0 } })).issues).toEqual([
        { path: ["job", "copies"], message: expect.stringContaining("got 0") }
      ])
      expect((yield* once(tool, { job: { copies: 1, dry_run: true } })).text).toContain(
        'job.dry_run: is not a known field. Did you mean "dryRun"?'
      )
      expect((yield* Effect.flip(Tool.call(tool, { job: { copies: 0 } })))._tag).toBe("InvalidToolArgs")
    })
)

describe("Standard Schema", () => {
  it.effect("transforms once, from a model and never from a program", () =>
    Effect.gen(function* () {
      for (const input of [
        z.object({ s: z.string().transform((s) => `${s}!`) }),
        type({ s: type.string.pipe((s) => `${s}!`) })
      ]) {
        expect(valueOf(yield* once(echo(input), { s: "a" }))).toEqual({ s: "a!" })
        expect(yield* Tool.call(echo(input), { s: "a!" })).toEqual({ s: "a!" })
      }
    })
  )

  it.effect("fills defaults, awaits refinements, and keeps keys that the schema keeps", () =>
    Effect.gen(function* () {
      const tool = echo(
        z.looseObject({
          n: z
            .number()
            .default(1)
            .refine(async (n) => n < 5, "too many")
        })
      )
      expect(valueOf(yield* once(tool, { extra: 1 }))).toEqual({ n: 1, extra: 1 })
      expect(valueOf(yield* once(tool, { n: "2" }))).toEqual({ n: 2 })
      expect((yield* once(tool, { n: 9 })).text).toContain("n: too many; got 9")
    })
  )

  it.effect("does not drop a key that belongs to another branch of a union", () =>
    Effect.gen(function* () {
      const tool = echo(
        z.discriminatedUnion("op", [
          z.object({ op: z.literal("a") }),
          z.object({ op: z.literal("b"), dryRun: z.boolean() })
        ])
      )
      expect([
        kind(yield* once(tool, { op: "a", dryRun: true })),
        kind(yield* once(tool, { op: "b", dryRun: true }))
      ]).toEqual(["InvalidToolArgs", "Success"])
    })
  )

  it.effect("does not let a union drop a declared key, or coercion invent a value", () =>
    Effect.gen(function* () {
      const either = echo(z.union([z.object({ a: z.string() }), z.object({ a: z.string(), dryRun: z.boolean() })]))
      expect(kind(yield* once(either, { a: "x", dryRun: true }))).toBe("InvalidToolArgs")
      const coercing = echo(z.object({ n: z.coerce.number().default(10), b: z.coerce.boolean() }))
      expect(valueOf(yield* once(coercing, { n: null, b: "false" }))).toEqual({ n: 10, b: false })
    })
  )

  it.effect("checks and strips an output, and declares a failure", () =>
    Effect.gen(function* () {
      const options = {
        description: "",
        output: z.object({ n: z.number() }),
        failure: z.object({ code: z.literal("gone") })
      }
      const giving = (work: Effect.Effect<any, unknown>) => once(Tool.make("t", { ...options, run: () => work }))
      expect((yield* giving(Effect.succeed({ n: 1, SECRET }))).text).toBe('{"n":1}')
      expect(kind(yield* giving(Effect.succeed({ n: "1" })))).toBe("InvalidToolOutput")
      expect((yield* giving(Effect.fail({ code: "gone", SECRET }))).text).toBe('Error: {"code":"gone"}')
    })
  )

  it("is refused if it has no JSON Schema, or transforms an output", () => {
    expect(() => echo(mini.object({}) as never)).toThrow("cannot give JSON Schema")
    expect(() => echo(z.object({ at: z.date() }))).toThrow(/`input` of tool "t".*Date/)
    expect(() =>
      Tool.make("t", { description: "", output: z.string().transform(Number), run: () => Effect.succeed(1) })
    ).toThrow("cannot encode")
  })
})

describe("@effect/schema", () => {
  class Late extends Legacy.TaggedError<Late>()("Late", { since: Legacy.DateFromString }) {}

  it.effect("keeps its transformations for input, output and failure", () =>
    Effect.gen(function* () {
      const tool = Tool.make("t", {
        description: "",
        input: fromLegacySchema(Legacy.Struct({ at: Legacy.DateFromString })),
        output: fromLegacySchema(Legacy.BigInt),
        failure: fromLegacySchema(Late),
        run: ({ at }) => (at.getTime() > 0 ? Effect.succeed(BigInt(at.getTime())) : new Late({ since: at }))
      })
      expect(yield* once(tool, { at: "1970-01-01T00:00:01Z" })).toMatchObject({ value: 1000n, text: "1000" })
      const late = yield* once(tool, { at: "1970-01-01" })
      expect(errorOf(late).reason).toBeInstanceOf(Late)
      expect(JSON.parse(late.text.slice("Error: ".length))).toEqual({ _tag: "Late", since: "1970-01-01T00:00:00.000Z" })
      expect(yield* Tool.call(tool, { at: new Date(5) })).toBe(5n)
    })
  )

  it.each(["input", "output", "failure"])("as %s without the adapter gets an error that names it", (field) => {
    expect(() => Tool.make("t", { description: "", [field]: Legacy.Struct({}), run: () => Effect.void })).toThrow(
      /fromLegacySchema.*legacy-schema/
    )
  })
})
