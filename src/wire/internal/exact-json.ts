/** Keeps the digits of integers beyond 2^53 in formats that send arguments as objects, where `JSON.parse` rounds them. */
import * as Predicate from "effect/Predicate"
import { randomId } from "../../internal/base/index.ts"

class LongInteger {
  constructor(readonly digits: string) {}
  toJSON(): string {
    return this.digits
  }
}

const token = /\\.|"|(?<![\d.eE+-])-?\d{16,}(?![\d.eE])/g

/** `JSON.parse`, except that a long integer keeps its digits for `exactArguments`. */
export const parseExact = (source: string): unknown => {
  const text = source.replace(/^\uFEFF/, "")
  if (!/\d{16}/.test(text)) return JSON.parse(text)
  const mark = randomId(8)
  let inString = false
  let found = false
  const marked = text.replace(token, (match) => {
    if (match === '"') inString = !inString
    if (inString || match === '"' || Number.isSafeInteger(Number(match))) return match
    found = true
    return `"${mark}${match}"`
  })
  if (!found) return JSON.parse(text)
  return JSON.parse(marked, (_, value: unknown) =>
    typeof value === "string" && value.startsWith(mark) ? new LongInteger(value.slice(mark.length)) : value
  )
}

const holdsLongInteger = (root: unknown): boolean => {
  const pending = [root]
  const seen = new Set<object>()
  while (pending.length > 0) {
    const value = pending.pop()
    if (value instanceof LongInteger) return true
    if (!Predicate.isObject(value) || seen.has(value)) continue
    seen.add(value)
    for (const member of Object.values(value)) pending.push(member)
  }
  return false
}

/** `value` itself or, if `parseExact` found a long integer in it, its JSON text with every digit. */
export const exactArguments = (value: unknown): unknown => {
  if (!holdsLongInteger(value)) return value
  const mark = randomId(8)
  const text = JSON.stringify(value, function (this: Record<string, unknown>, key, member: unknown) {
    return this[key] instanceof LongInteger ? `${mark}${String(member)}` : member
  })
  return text.replace(new RegExp(`"${mark}(-?\\d+)"`, "g"), "$1")
}
