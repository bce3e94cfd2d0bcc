// A scenario's fields, in each schema library. `lenient` is what a developer would write for a sloppy model.
import { Schema } from "effect"
import { z } from "zod"

const fields = (input, types) => Object.fromEntries(Object.entries(input).map(([name, type]) => [name, types[type]]))

export const zodInput = (input, lenient) =>
  z.object(
    fields(input, {
      string: z.string(),
      number: lenient ? z.coerce.number() : z.number(),
      optional: lenient ? z.string().nullish() : z.string().optional()
    })
  )

export const effectFields = (input, lenient) =>
  fields(input, {
    string: Schema.String,
    number: lenient ? Schema.Union(Schema.Number, Schema.NumberFromString) : Schema.Number,
    optional: lenient ? Schema.optionalWith(Schema.String, { nullable: true }) : Schema.optional(Schema.String)
  })
