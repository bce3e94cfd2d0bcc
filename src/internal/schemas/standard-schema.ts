/** Compiles a Standard Schema, such as one of Zod or ArkType. */
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Predicate from "effect/Predicate"
import { canonical, shorten } from "../base/index.ts"
import type { Issue } from "../contract/index.ts"
import type { JsonSchema } from "../contract/Tool.ts"
import { type Check, type Checked, type Codec, isReady } from "./check.ts"
import { maxIssues, show, undeclaredKey, valueAt } from "./issues.ts"
import { mapChildren, without } from "./json-schema.ts"
import { Reshaper } from "./reshape.ts"
import { type Choice, choiceOf } from "./shape.ts"

interface Result {
  readonly value?: unknown
  readonly issues?: ReadonlyArray<{
    readonly message: string
    readonly path?: Iterable<PropertyKey | { readonly key: PropertyKey }>
  }>
}

type Convert = (options: { readonly target: string }) => JsonSchema

interface Standard {
  readonly vendor: string
  readonly validate: (value: unknown) => Result | Promise<Result>
  readonly jsonSchema?: { readonly input: Convert; readonly output: Convert }
}

export const isStandard = (schema: unknown): schema is { readonly "~standard": Standard } =>
  Predicate.hasProperty(schema, "~standard")

const toIssues = (issues: NonNullable<Result["issues"]>, root: unknown): Array<Issue> =>
  Array.from(issues)
    .slice(0, maxIssues)
    .map(({ message, path: segments = [] }) => {
      const keys = Array.from(segments, (segment) => (typeof segment === "object" ? segment.key : segment))
      const path = keys.map((key) => (typeof key === "number" ? key : String(key)))
      const value = path.length === 0 ? undefined : valueAt(root, path)
      const got = value === undefined ? "" : `; got ${show(value)}`
      return { path, message: shorten(message, 500) + got }
    })

/** JavaScript's coercion reads `null` as 0 and `"false"` as true. Refusing them here leaves them to repair. */
const isCoerced = (choice: Choice, value: unknown): boolean =>
  value === null
    ? !choice.some((shape) => shape.allows("null"))
    : typeof value === "string" &&
      choice.every((shape) => !shape.allows("string") && (shape.allows("boolean") || shape.allows("integer")))

/**
 * The undeclared keys of `given` that the schema forbids or, if it gave an `output`, that it dropped. Zod's `object`
 * drops them though its JSON Schema allows them, and a misspelt option must not vanish.
 */
const strayKeys = (schema: JsonSchema, given: unknown, output: unknown, transforms: boolean): Array<Issue> => {
  const issues: Array<Issue> = []
  const reshaper = new Reshaper(new Set(), Infinity)
  const visit = (choice: Choice, value: unknown, kept: unknown, path: Issue["path"]): void => {
    if (!Predicate.isObject(value) || issues.length >= maxIssues) return
    const typed = choice.filter((shape) => shape.allows(Array.isArray(value) ? "array" : "object"))
    const fitting = typed.length < 2 ? [] : typed.filter((shape) => reshaper.fit([shape], value, 0, true).fits)
    const shapes = fitting.length > 0 ? fitting : typed
    if (shapes.length === 0 || shapes.some((shape) => shape.untyped && shape.declared.length === 0)) return
    for (const [key, member] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
      const inner = shapes.flatMap((shape) => (typeof key === "number" ? shape.item(key) : shape.property(key)))
      const report = (message: string): void =>
        void (issues.length < maxIssues && issues.push({ path: [...path, key], message }))
      const dropped = output !== undefined && typeof key === "string" && !Object.hasOwn(Object(kept), key)
      if (typeof key === "string" && !shapes.some((shape) => shape.knows(key))) {
        if (inner.length === 0 || dropped)
          report(
            undeclaredKey(
              key,
              shapes.flatMap((shape) => shape.declared)
            )
          )
      } else if (dropped && !transforms) report("does not go with the other fields given")
      else if (output !== undefined && isCoerced(inner, member)) report(`has the wrong type; got ${show(member)}`)
      else visit(inner, member, valueAt(kept, [key]), [...path, key])
    }
  }
  visit(choiceOf(schema), given, output, [])
  return issues
}

/** Defaults and stripped keys change these keywords between the two sides, but not the types. */
const skeleton = (schema: JsonSchema): JsonSchema =>
  mapChildren(without(schema, "required", "default", "additionalProperties"), skeleton)

export const fromStandard = (standard: Standard, role: "input" | "result"): Codec => {
  const convert = standard.jsonSchema
  if (convert === undefined) {
    throw new TypeError(
      `this ${standard.vendor} schema cannot give JSON Schema. Use a version that has Standard JSON Schema.`
    )
  }
  const target = { target: "draft-2020-12" }
  const input = convert.input(target)
  const output = Either.getOrUndefined(Either.try(() => convert.output(target)))
  // The standard has no way back, and no way to check a value that was already transformed.
  const transforms = output === undefined || canonical(skeleton(output)) !== canonical(skeleton(input))
  if (transforms && role === "result")
    throw new TypeError("a Standard Schema that transforms cannot encode. Use effect/Schema for that.")

  const run =
    (finish: (result: Result, value: unknown) => Checked): Check =>
    (value) => {
      const result = standard.validate(value)
      return Predicate.isPromiseLike(result)
        ? Effect.map(
            Effect.promise(() => result),
            (ended) => finish(ended, value)
          )
        : finish(result, value)
    }
  const plain = ({ issues, value }: Result, given: unknown): Checked =>
    issues ? Either.left(toIssues(issues, given)) : Either.right(value)
  const encode = run(plain)
  return {
    decode: run((result, given) => {
      const stray = strayKeys(input, given, result.issues ? undefined : result.value, transforms)
      return stray.length === 0
        ? plain(result, given)
        : Either.left([...stray, ...toIssues(result.issues ?? [], given)])
    }),
    validate: transforms ? Either.right : run((result, given) => Either.map(plain(result, given), () => given)),
    encode,
    is: (value) => {
      const result = encode(value)
      return isReady(result) && Either.isRight(result)
    },
    jsonSchema: () => (role === "result" ? (output ?? input) : input)
  }
}
