/** Our tools as `@effect/ai` describes them to a provider, in a form that leaves all checking to the pipeline. */
import * as AiTool from "@effect/ai/Tool"
import { identity } from "effect/Function"
import * as Schema from "effect/Schema"
import type { Toolkit } from "../../../internal/contract/Toolkit.ts"
import { declare } from "../../../wire/internal/index.ts"
import type { SchemaOptions } from "./types.ts"

type AnyArguments = Schema.Schema<unknown> & Pick<AiTool.AnyStructSchema, "make" | "fields">

/**
 * Takes any arguments, and describes itself as `jsonSchema`. With the real schema, one bad argument would fail the
 * whole reply, and `Chat` would replay decoded values. A tool's parameters must look like a struct, so it has the
 * members of one with no fields.
 */
const anyArguments = (jsonSchema: object): AnyArguments =>
  Object.assign(Schema.Unknown.annotations({ jsonSchema }), { fields: {}, make: identity })

/** Tools by the name that the provider sees. */
export type Declarations = Record<
  string,
  AiTool.Tool<
    string,
    {
      readonly parameters: AnyArguments
      readonly success: typeof Schema.Unknown
      readonly failure: typeof Schema.Never
      readonly failureMode: "return"
    }
  >
>

/** The tools of a toolkit, with no handlers. */
export const declarations = (toolkit: Toolkit, { strict = true }: SchemaOptions): Declarations =>
  Object.fromEntries(
    declare(toolkit, "openai-chat", { strict }).tools.map(({ description, name, parameters }, i) => {
      const { idempotent, readOnly } = toolkit.tools[i]!
      const tool = AiTool.make(name, { description, success: Schema.Unknown, failureMode: "return" })
        .setParameters(anyArguments(parameters))
        .annotate(AiTool.Readonly, readOnly)
        .annotate(AiTool.Idempotent, idempotent)
      return [name, tool]
    })
  )

/** `params` is already parsed, but the pipeline would take a string for JSON text. */
export const argumentsOf = (params: unknown): unknown => (typeof params === "string" ? JSON.stringify(params) : params)
