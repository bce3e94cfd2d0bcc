/** Arbitrary JSON arguments that a tool accepts. */
import * as Arbitrary from "effect/Arbitrary"
import * as Either from "effect/Either"
import * as fc from "effect/FastCheck"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import { defaultLimits, parseArguments } from "../internal/arguments/index.ts"
import { quote, toJson } from "../internal/base/index.ts"
import type * as Tool from "../internal/contract/Tool.ts"
import { isReady } from "../internal/schemas/index.ts"
import { definitionOf } from "../internal/tools/index.ts"
import {
  asSchema,
  branchesOf,
  flatten,
  type Normal,
  normalise,
  propertiesOf,
  requiredOf,
  schemasIn,
  typesOf,
  valuesOf
} from "../wire/internal/index.ts"

const instants = fc
  .date({ min: new Date(0), max: new Date(4e12), noInvalidDate: true })
  .map((date) => date.toISOString())
const formats = new Map<unknown, () => fc.Arbitrary<string>>([
  ["email", () => fc.stringMatching(/^[a-z]{1,8}@example\.com$/)],
  // Reserved for examples, since the tool under test may well fetch it.
  ["uri", () => fc.webPath().map((path) => `https://example.com${path}`)],
  ["uuid", () => fc.uuid({ version: 4 })],
  ["date-time", () => instants],
  ["date", () => instants.map((text) => text.slice(0, 10))]
])

const maxDepth = 5

const fromSchema = (given: Tool.JsonSchema, defs: Normal["defs"], depth: number): fc.Arbitrary<unknown> => {
  if (depth > 2 * maxDepth) return fc.constant(null)
  const schema = flatten(given, defs)
  const inner = (each: unknown): fc.Arbitrary<unknown> => fromSchema(asSchema(each), defs, depth + 1)
  const bound = (...keywords: Array<string>): number | undefined =>
    keywords.map((keyword) => schema[keyword]).find(Predicate.isNumber)
  const [min, max] = [bound("minimum", "exclusiveMinimum"), bound("maximum", "exclusiveMaximum")]
  const typed = (type: string): fc.Arbitrary<unknown> => {
    if (type === "integer")
      return fc.integer({ min: Math.ceil(Math.max(min ?? -1e9, -1e15)), max: Math.floor(Math.min(max ?? 1e15, 1e15)) })
    if (type === "number") return fc.double({ min: min ?? -1e9, max: max ?? 1e15, noNaN: true })
    if (type === "boolean" || type === "null") return type === "null" ? fc.constant(null) : fc.boolean()
    if (type === "string") {
      const patterned =
        typeof schema["pattern"] === "string"
          ? () => fc.stringMatching(new RegExp(String(schema["pattern"])))
          : undefined
      const minLength = bound("minLength") ?? 0
      return (
        (formats.get(schema["format"]) ?? patterned)?.() ??
        fc.string({ minLength, maxLength: bound("maxLength") ?? minLength + 20 })
      )
    }
    if (type === "array") {
      const [fixed, minLength] = [schemasIn(schema["prefixItems"]), bound("minItems") ?? 0]
      if (fixed.length > 0) return fc.tuple(...fixed.map(inner))
      return depth >= maxDepth && minLength === 0
        ? fc.constant([])
        : fc.array(inner(schema["items"]), { minLength, maxLength: bound("maxItems") ?? minLength + 4 })
    }
    const requiredKeys = requiredOf(schema)
    const fields = new Map([
      ...requiredKeys.map((key) => [key, {}] as const),
      ...propertiesOf(schema).filter(([key]) => depth < maxDepth || requiredKeys.includes(key))
    ])
    return fc.record(Object.fromEntries([...fields].map(([key, field]) => [key, inner(field)])), { requiredKeys })
  }
  const [values, branches, types] = [valuesOf(schema), branchesOf(schema), typesOf(schema)]
  if (values !== undefined) return fc.constantFrom(...values)
  if (branches !== undefined) return fc.oneof(...branches.map(inner))
  return types.length > 0
    ? fc.oneof(...types.map(typed))
    : depth === 0
      ? typed("object")
      : fc.jsonValue({ maxDepth: 1 })
}

/** Gives JSON text. Throws for a schema whose valid values are too rare to find. */
export const argumentsOf = (tool: Tool.Any): fc.Arbitrary<string> => {
  const { input } = definitionOf(tool)
  const { source } = input
  const accepts = (text: string): boolean =>
    Either.try(() => {
      const reading = Either.getOrThrow(parseArguments({ arguments: text }, defaultLimits))
      const checked = input.decode(reading.value)
      return reading.longInteger === undefined && (!isReady(checked) || Either.isRight(checked))
    }).pipe(Either.getOrElse(() => false))
  const makers = [
    () => Arbitrary.make(source!).map((value) => Either.getOrUndefined(Schema.encodeEither(source!)(value))),
    () => fromSchema(normalise(tool.inputSchema).root, normalise(tool.inputSchema).defs, 0)
  ]
  for (const make of makers) {
    const texts = Either.getOrUndefined(Either.try(make))?.map((value) => Either.getOrUndefined(toJson(value)) ?? "?")
    if (
      texts !== undefined &&
      Either.getOrUndefined(Either.try(() => fc.sample(texts, { seed: 1, numRuns: 200 }).some(accepts)))
    )
      return texts.filter(accepts)
  }
  throw new TypeError(
    `No valid arguments could be made up for ${quote(tool.name)}. Give its schema an \`arbitrary\` annotation, or omit the tool.`
  )
}
