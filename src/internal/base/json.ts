/** Writes values as JSON, and refuses those that `JSON.stringify` would throw on or silently change. */
import * as Either from "effect/Either"
import * as Predicate from "effect/Predicate"
import { messageOf } from "./describe.ts"
import type { Problem } from "./text.ts"

/** Why a value cannot be written, and where. */
export interface NotJson extends Problem {
  readonly tooLarge?: boolean
}

/** How much `toJson` may write. */
export interface Bounds {
  readonly maxDepth: number
  /** Counting stops early, so a huge or endlessly shared structure is refused without being written. */
  readonly maxChars: number
}

/** `maxChars` is about the longest string that V8 can make. */
const widest: Bounds = { maxDepth: 1000, maxChars: 2 ** 29 }

const findProblem = (root: unknown, bounds: Bounds): NotJson | undefined => {
  const path: Array<string | number> = []
  const ancestors = new Set<object>()
  let chars = 0
  const refuse = (what: string): NotJson => ({ path, message: `${what} is not JSON` })
  const visit = (given: unknown): NotJson | undefined => {
    const value: unknown =
      Predicate.hasProperty(given, "toJSON") && typeof given.toJSON === "function" ? given.toJSON() : given
    chars += typeof value === "string" ? value.length + 2 : 1
    if (chars > bounds.maxChars) return { path: [], message: "is too large", tooLarge: true }
    if (typeof value === "number") return Number.isFinite(value) ? undefined : refuse(String(value))
    if (typeof value === "bigint" || typeof value === "function" || typeof value === "symbol") {
      return refuse(`a ${typeof value}`)
    }
    if (typeof value !== "object" || value === null) return undefined
    if (ancestors.has(value)) return refuse("a cycle")
    if (path.length >= bounds.maxDepth) return { path: [], message: "is nested too deeply", tooLarge: true }
    const kind = Object.prototype.toString.call(value).slice(8, -1)
    if (kind !== "Object" && kind !== "Array") return refuse(`an instance of ${kind}`)
    ancestors.add(value)
    for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) {
      path.push(key)
      const problem = visit(Reflect.get(value, key))
      if (problem !== undefined) return problem
      path.pop()
    }
    ancestors.delete(value)
    return undefined
  }
  return visit(root)
}

/** As in `JSON.stringify`, `toJSON` is honoured, `undefined` fields are left out, and `undefined` gives no text. */
export const toJson = (value: unknown, bounds: Bounds = widest): Either.Either<string | undefined, NotJson> => {
  try {
    const problem = findProblem(value, bounds)
    return problem === undefined ? Either.right(JSON.stringify(value)) : Either.left(problem)
  } catch (error) {
    return Either.left({ path: [], message: `could not be read: ${messageOf(error)}` })
  }
}

/** JSON with sorted keys, so that equal values give equal text. */
export const canonical = (value: unknown): string =>
  JSON.stringify(value, (_, field: unknown) => {
    if (typeof field === "bigint") return { "\0bigint": String(field) }
    if (!Predicate.isRecord(field)) return field
    return Object.fromEntries(Object.entries(field).toSorted(([a], [b]) => (a < b ? -1 : 1)))
  })

/** Whether two JSON values are equal, whatever the order of their keys. */
export const sameJson = (a: unknown, b: unknown): boolean => {
  if (typeof a !== "object" || typeof b !== "object" || a === null || b === null) return a === b
  const keys = Object.keys(a)
  return (
    Array.isArray(a) === Array.isArray(b) &&
    keys.length === Object.keys(b).length &&
    keys.every((key) => Object.hasOwn(b, key) && sameJson(Reflect.get(a, key), Reflect.get(b, key)))
  )
}
