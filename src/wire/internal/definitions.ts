/** A toolkit as every format describes it. */
import { without } from "../../internal/json-schema.ts"
import { wireName } from "../../internal/names.ts"
import type { Toolkit } from "../../Toolkit.ts"
import { sanitise } from "./exchanges.ts"

export interface ObjectSchema {
  type: "object"
  [keyword: string]: unknown
}

export interface Declared {
  readonly name: string
  readonly description: string
  readonly parameters: ObjectSchema
}

export const declare = (toolkit: Toolkit): Array<Declared> =>
  toolkit.tools.map((tool) =>
    sanitise({
      name: wireName(tool.name),
      description: tool.description,
      parameters: { properties: {}, ...without(tool.inputSchema, "$schema"), type: "object" }
    })
  )
