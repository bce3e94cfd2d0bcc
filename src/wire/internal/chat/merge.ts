/** Joins the fields of Chat Completions deltas other than tool calls: text, reasoning and signatures. */
import * as Predicate from "effect/Predicate"
import { fields, type Fields } from "../fields.ts"

/** These arrive in pieces. Any other string, such as a signature or a type, arrives whole. */
const piecewise = new Set(["content", "refusal", "reasoning", "reasoning_content", "text", "thinking", "summary"])

const continues = (last: Fields, next: Fields): boolean =>
  last["type"] === next["type"] &&
  last["index"] === next["index"] &&
  // A signature closes its block, and encrypted blocks come whole.
  !last["signature"] &&
  last["data"] === undefined

const asParts = (value: unknown): Array<unknown> =>
  Array.isArray(value) ? value : typeof value === "string" && value !== "" ? [{ type: "text", text: value }] : []

const merge = (key: string, old: unknown, next: unknown): unknown => {
  if (Array.isArray(next) || Array.isArray(old)) {
    // Mistral mixes plain strings with lists of parts.
    const parts = asParts(old)
    for (const part of asParts(next)) {
      const last = parts.at(-1)
      if (!Predicate.isRecord(part)) parts.push(part)
      else if (Predicate.isRecord(last) && continues(last, part)) mergeInto(last, part)
      else parts.push(mergeInto({}, part))
    }
    return parts
  }
  if (Predicate.isRecord(next)) return mergeInto(fields(old), next)
  if (typeof next !== "string" || typeof old !== "string") return next
  return piecewise.has(key) ? old + next : next || old
}

/** Changes `target`, and shares nothing with `delta`. */
export const mergeInto = (target: Fields, delta: Fields): Fields => {
  for (const [key, value] of Object.entries(delta)) {
    if (value === null || value === undefined || key === "__proto__") continue
    target[key] = merge(key, Object.hasOwn(target, key) ? target[key] : undefined, value)
  }
  return target
}
