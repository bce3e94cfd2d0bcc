/** Words typebox's errors as the core words those of `effect/Schema`: the path, what was expected and what came. */
import * as Predicate from "effect/Predicate"
import type { TLocalizedValidationError } from "typebox/error"
import type { Validator } from "typebox/schema"
import type { Issue } from "../internal/contract/index.ts"
import { type Document, show, undeclaredKey } from "../internal/schemas/index.ts"

const locate = (root: unknown, pointer: string): { path: Array<string | number>; value: unknown } => {
  const path: Array<string | number> = []
  let value = root
  for (const token of pointer.split("/").slice(1)) {
    const key = token.replaceAll("~1", "/").replaceAll("~0", "~")
    path.push(Array.isArray(value) ? Number(key) : key)
    value = Predicate.isObject(value) ? Reflect.get(value, key) : undefined
  }
  return { path, value }
}

/** typebox's schema paths do not mention the references that they pass through. */
const propertiesAt = ({ nodes, resolve }: Document, pointer: string): Record<string, unknown> => {
  const step = (from: unknown, key: string): unknown => {
    let at = from
    for (let hops = 0; hops < 32 && Predicate.isRecord(at) && !Object.hasOwn(at, key); hops++) {
      at = typeof at["$ref"] === "string" ? resolve(at, at["$ref"]) : undefined
    }
    return Predicate.isObject(at) ? Reflect.get(at, key) : undefined
  }
  const found = [...pointer.split("/").slice(1), "properties"].reduce<unknown>(step, nodes[0])
  return Predicate.isRecord(found) ? found : {}
}

const toIssues = (errors: ReadonlyArray<TLocalizedValidationError>, root: unknown, document: Document): Array<Issue> =>
  errors.flatMap((error): Array<Issue> => {
    const { path, value } = locate(root, error.instancePath)
    const expected = (what: string): Array<Issue> => [{ path, message: `Expected ${what}, actual ${show(value)}` }]
    const explained = (at: string): boolean =>
      errors.some((other) => other !== error && other.schemaPath.startsWith(at))
    if (error.keyword === "type") return expected([error.params.type].flat().join(" or "))
    if (error.keyword === "enum")
      return expected(error.params.allowedValues.map((allowed) => show(allowed)).join(" or "))
    if (error.keyword === "const") return expected(show(error.params.allowedValue))
    if (error.keyword === "required") {
      const properties = propertiesAt(document, error.schemaPath)
      return error.params.requiredProperties.map((key) => {
        const type = Predicate.isRecord(properties[key])
          ? [properties[key]["type"] ?? []].flat().map(String).join(" or ")
          : ""
        return { path: [...path, key], message: type === "" ? "is missing" : `is missing; expected ${type}` }
      })
    }
    if (error.keyword === "boolean" && error.schemaPath.endsWith("/additionalProperties")) {
      const declared = Object.keys(propertiesAt(document, error.schemaPath.slice(0, -"/additionalProperties".length)))
      return [{ path, message: undeclaredKey(String(path.at(-1)), declared) }]
    }
    if (error.keyword === "boolean") return [{ path, message: "is not allowed" }]
    // These only sum up errors that are listed on their own.
    if (["anyOf", "additionalProperties"].includes(error.keyword) && explained(`${error.schemaPath}/${error.keyword}`))
      return []
    return [{ path, message: `${error.message}, got ${show(value)}` }]
  })

const maxReads = 2000

/**
 * To list errors, typebox follows every branch of a union to its end, which under recursion doubles the work at each
 * level. This view of a value throws once one of its fields has been read too often.
 */
const metered = (root: unknown): unknown => {
  const views = new WeakMap<object, object>()
  const view = (value: unknown): unknown => {
    if (typeof value !== "object" || value === null) return value
    if (!views.has(value)) {
      let left = maxReads * (Object.keys(value).length + 1)
      const get = (_: object, key: string | symbol): unknown => {
        if (--left < 0) throw new RangeError("too many reads")
        return view(Reflect.get(value, key))
      }
      // A copy, because a proxy of a frozen object may not change what it gives.
      views.set(value, new Proxy(Array.isArray(value) ? [...value] : { ...value }, { get }))
    }
    return views.get(value)
  }
  return view(root)
}

/** What is wrong with a `value` that `validator` has refused. */
export const explain = (validator: Validator, value: unknown, document: Document): Array<Issue> => {
  try {
    return toIssues(validator.Errors(metered(value))[1], value, document)
  } catch {
    return [{ path: [], message: "does not match the schema, and is nested too deeply to say where" }]
  }
}
