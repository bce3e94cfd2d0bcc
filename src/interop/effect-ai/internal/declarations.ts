/** Our tools as `@effect/ai` describes them to a provider, in a form that leaves all checking to the pipeline. */
import * as AiTool from "@effect/ai/Tool"
import * as Schema from "effect/Schema"
import type { Toolkit } from "../../../internal/contract/Toolkit.ts"
import { declare } from "../../../wire/internal/index.ts"
import type { SchemaOptions } from "./types.ts"

/** By the name that the provider sees. */
export const declarations = (toolkit: Toolkit, { strict = true }: SchemaOptions): Record<string, AiTool.Any> =>
  Object.fromEntries(
    declare(toolkit, "openai-chat", { strict }).tools.map(({ description, name, parameters }, i) => {
      // With the real schema, one bad argument would fail the whole reply, and `Chat` would replay decoded values.
      const raw = Schema.Unknown.annotations({ jsonSchema: parameters })
      const { idempotent, readOnly } = toolkit.tools[i]!
      const tool = AiTool.make(name, { description, success: Schema.Unknown, failureMode: "return" })
        .setParameters(raw as unknown as AiTool.EmptyParams) // The type asks for a struct, but any schema works.
        .annotate(AiTool.Readonly, readOnly)
        .annotate(AiTool.Idempotent, idempotent)
      return [name, tool]
    })
  )

/** `params` is already parsed, but the pipeline would take a string for JSON text. */
export const argumentsOf = (params: unknown): unknown => (typeof params === "string" ? JSON.stringify(params) : params)
