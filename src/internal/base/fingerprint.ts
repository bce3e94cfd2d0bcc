/** Tells values apart by what they hold, whatever they are made of. */
import * as Predicate from "effect/Predicate"
import * as Redacted from "effect/Redacted"
import { digest } from "./names.ts"

const contentsOf = (value: object, write: (part: unknown) => string): string => {
  if (Redacted.isRedacted(value)) return write(Redacted.value(value))
  if (Array.isArray(value)) return `[${value.map(write).join()}]`
  if (value instanceof Map || value instanceof Set) return `<${Array.from(value, write).toSorted().join()}>`
  if (Predicate.hasProperty(value, "toJSON") && Predicate.isFunction(value.toJSON)) return `(${write(value.toJSON())})`
  const fields = Object.entries(value).filter(([, field]) => field !== undefined)
  return `{${fields.map(write).toSorted().join()}}`
}

/**
 * Equal values give equal text, whatever the order of their keys or members. Unlike JSON it takes any value, such as a
 * `Map`, a `bigint` or a cycle. It reveals what is `Redacted`, so never show it.
 */
export const fingerprint = (root: unknown): string => {
  const ancestors = new Set<object>()
  const write = (value: unknown): string => {
    if (typeof value === "string") return JSON.stringify(value)
    if (typeof value === "function") return "function"
    if (typeof value !== "object" || value === null) return String(value)
    if (ancestors.has(value)) return "cycle"
    ancestors.add(value)
    const contents = contentsOf(value, write)
    ancestors.delete(value)
    return contents
  }
  return write(root)
}

/** The fingerprint as 20 letters and digits, which is enough that two values never share them by chance. */
export const digestOf = (value: unknown): string => {
  const text = fingerprint(value)
  const first = digest(text, 10)
  return first + digest(first + text, 10)
}
