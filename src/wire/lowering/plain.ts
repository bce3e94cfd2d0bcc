/** Without strict mode, OpenAI and Anthropic take nearly any schema below an object root. */
import type { JsonSchema } from "../../internal/contract/Tool.ts"
import { mapChildren } from "../../internal/schemas/index.ts"
import { asSchema, type Normal, refOf, typesOf, withDefs } from "./common.ts"

export const plain = ({ defs, root }: Normal): JsonSchema => {
  const used = new Map<string, JsonSchema>()
  const lower = (node: JsonSchema): JsonSchema => {
    const name = refOf(node)
    if (name !== undefined && !used.has(name)) used.set(name, {})
    const copy = mapChildren(node, lower)
    if (!typesOf(copy).includes("array") || typeof copy["items"] === "object") return copy
    // OpenAI refuses an array unless `items` is a schema object. Both replacements mean what they replace.
    const length = Array.isArray(copy["prefixItems"]) ? copy["prefixItems"].length : 0
    return { ...(copy["items"] === false ? { maxItems: length } : {}), ...copy, items: {} }
  }
  const lowered = lower(root)
  for (const name of used.keys()) used.set(name, lower(asSchema(defs.get(name))))
  return withDefs(lowered, used)
}
