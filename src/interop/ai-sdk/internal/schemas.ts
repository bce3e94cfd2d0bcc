/** The SDK's kinds of schema as ours. */
import { asSchema, type FlexibleSchema, type Schema as SdkSchema } from "ai"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import { isStandard } from "../../../internal/schemas/index.ts"
import { fromJsonSchema } from "../../../schema/json-schema.ts"

const jsonOf = ({ jsonSchema }: SdkSchema): object => {
  if (!Predicate.isPromiseLike(jsonSchema)) return jsonSchema
  // Unobserved, its rejection would end the process.
  jsonSchema.then(undefined, () => {})
  throw new TypeError("its JSON Schema is a promise. Await it, and pass the result to `jsonSchema`.")
}

/** Zod keeps its issues on the error, and the SDK keeps those of a Standard Schema as the cause. */
const issuesOf = (error: Error): ReadonlyArray<unknown> => {
  const issues: unknown = Reflect.get(error, "issues") ?? error.cause
  const usable =
    Array.isArray(issues) && issues.length > 0 && issues.every((issue) => Predicate.hasProperty(issue, "message"))
  return usable ? issues : [{ message: error.message }]
}

export const inputOf = (given: FlexibleSchema<unknown> | undefined): unknown => {
  if (Schema.isSchema(given) || (isStandard(given) && given["~standard"].jsonSchema !== undefined)) return given
  const schema = asSchema(given)
  const json = jsonOf(schema)
  const { validate } = schema
  if (validate === undefined) return fromJsonSchema(json)
  return {
    "~standard": {
      vendor: "ai",
      validate: async (value: unknown) => {
        const result = await validate(value)
        return result.success ? { value: result.value } : { issues: issuesOf(result.error) }
      },
      // With no schema for its output, it counts as one that transforms, which it may.
      jsonSchema: { input: () => json }
    }
  }
}

/** A result that is handed in is JSON, and stays as it is. */
export const outputOf = (given: FlexibleSchema<unknown> | undefined): unknown =>
  given === undefined ? undefined : fromJsonSchema(jsonOf(asSchema(given)))
