/**
 * A JSON Schema as repair needs it: a list of alternatives, with references and combinators already worked out.
 *
 * Only structure is kept. Bounds, patterns and conditions are left to the real validator, so a shape accepts at least
 * what its schema does. At worst that makes a repair look ambiguous, and the call is refused.
 */
import * as Predicate from "effect/Predicate"
import { sameJson } from "../base/index.ts"
import type { JsonSchema } from "../contract/Tool.ts"
import { type Document, indexDocument } from "./refs.ts"

/** A value must fit one of these. */
export type Choice = ReadonlyArray<Shape>

/** Nested unions multiply. Beyond this, a schema counts as accepting anything, and nothing under it is repaired. */
const maxAlternatives = 256

const list = (value: unknown): ReadonlyArray<unknown> => (Array.isArray(value) ? value : [])
const record = (value: unknown): Record<string, unknown> => (Predicate.isRecord(value) ? value : {})

const matches = (pattern: string, key: string): boolean => {
  try {
    return new RegExp(pattern, "u").test(key)
  } catch {
    return true
  }
}

const ownSchemas = (node: JsonSchema, key: string): Array<unknown> => [
  ...(Object.hasOwn(record(node["properties"]), key) ? [record(node["properties"])[key]] : []),
  ...Object.entries(record(node["patternProperties"])).flatMap(([pattern, schema]) =>
    matches(pattern, key) ? [schema] : []
  )
]

/** One alternative: a value must fit all of its `nodes`. */
export class Shape {
  readonly required: ReadonlyArray<string>
  readonly declared: ReadonlyArray<string>
  /** The only values allowed, if they are listed. */
  readonly values: ReadonlyArray<unknown> | undefined
  private readonly types: ReadonlyArray<ReadonlyArray<unknown>>

  constructor(
    private readonly shapes: Shapes,
    private readonly nodes: ReadonlyArray<JsonSchema>
  ) {
    this.required = [...new Set(nodes.flatMap((node) => list(node["required"]).filter(Predicate.isString)))]
    this.declared = [...new Set(nodes.flatMap((node) => Object.keys(record(node["properties"]))))]
    this.types = nodes.flatMap((node) => (node["type"] === undefined ? [] : [[node["type"]].flat()]))
    const [first, ...others] = nodes.flatMap((node) =>
      "const" in node ? [[node["const"]]] : Array.isArray(node["enum"]) ? [list(node["enum"])] : []
    )
    this.values = first?.filter((value) => others.every((other) => other.some((allowed) => sameJson(allowed, value))))
  }

  allows(type: "null" | "boolean" | "integer" | "number" | "string" | "array" | "object"): boolean {
    return this.types.every((types) => types.includes(type) || (type === "integer" && types.includes("number")))
  }

  /** Whether it says nothing about the type of a value. */
  get untyped(): boolean {
    return this.types.length === 0 && this.values === undefined
  }

  /** Whether `key` has a meaning here: by name, by pattern, or as any key of a dictionary. */
  knows(key: string): boolean {
    return this.nodes.some((node) => ownSchemas(node, key).length > 0 || Boolean(node["additionalProperties"]))
  }

  property(key: string): Choice {
    return this.shapes.of(
      this.nodes.flatMap((node) => {
        const own = ownSchemas(node, key)
        return own.length > 0 ? own : [node["additionalProperties"]]
      })
    )
  }

  item(index: number): Choice {
    return this.shapes.of(
      this.nodes.map((node) => {
        const draft7 = Array.isArray(node["items"])
        return list(node[draft7 ? "items" : "prefixItems"])[index] ?? node[draft7 ? "additionalItems" : "items"]
      })
    )
  }
}

type Conjunction = ReadonlyArray<JsonSchema>

const both = (left: ReadonlyArray<Conjunction>, right: ReadonlyArray<Conjunction>): ReadonlyArray<Conjunction> =>
  left.length * right.length > maxAlternatives
    ? [[]]
    : left.flatMap((a) => right.map((b) => [...new Set([...a, ...b])]))

class Shapes {
  private readonly document: Document
  private readonly ids: ReadonlyMap<unknown, number>
  private readonly choices = new Map<string, Choice>()
  private readonly expanded = new Map<JsonSchema, ReadonlyArray<Conjunction>>()

  constructor(root: JsonSchema) {
    this.document = indexDocument(root)
    this.ids = new Map(this.document.nodes.map((node, i) => [node, i]))
  }

  /** The same schemas give the same object, so a `Choice` can be a key. */
  of(schemas: ReadonlyArray<unknown>): Choice {
    if (schemas.includes(false)) return []
    const nodes = schemas.filter((schema) => this.ids.has(schema))
    const key = nodes.map((node) => this.ids.get(node)).join()
    let choice = this.choices.get(key)
    if (choice === undefined) {
      choice = nodes
        .map((node) => this.expand(node))
        .reduce(both, [[]])
        .map((all) => new Shape(this, all))
      this.choices.set(key, choice)
    }
    return choice
  }

  private expand(node: unknown): ReadonlyArray<Conjunction> {
    if (!Predicate.isRecord(node)) return node === false ? [] : [[]]
    const known = this.expanded.get(node)
    if (known !== undefined) return known
    // A schema that contains itself with no value in between adds nothing the second time.
    this.expanded.set(node, [[]])
    const target = typeof node["$ref"] === "string" ? this.document.resolve(node, node["$ref"]) : true
    const unions = [node["anyOf"], node["oneOf"]]
      .filter(Array.isArray)
      .map((branches) => branches.flatMap((branch) => this.expand(branch)))
    const all = [...[target, ...list(node["allOf"])].map((part) => this.expand(part)), ...unions].reduce(both, [[node]])
    this.expanded.set(node, all)
    return all
  }
}

const roots = new WeakMap<JsonSchema, Choice>()

/** The alternatives of a whole schema, worked out once. */
export const choiceOf = (schema: JsonSchema): Choice => {
  let choice = roots.get(schema)
  if (choice === undefined) {
    choice = new Shapes(schema).of([schema])
    roots.set(schema, choice)
  }
  return choice
}
