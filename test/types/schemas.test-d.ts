import * as Legacy from "@effect/schema/Schema"
import { type } from "arktype"
import { Effect } from "effect"
import { Tool } from "effect-toolcall"
import { fromJsonSchema } from "effect-toolcall/json-schema"
import { fromLegacySchema } from "effect-toolcall/legacy-schema"
import { expectTypeOf, test } from "vitest"
import { z } from "zod"

test("each kind of schema gives the handler its decoded type", () => {
  const description = ""
  const zod = Tool.make("t", {
    description,
    input: z.object({ n: z.string().transform(Number) }),
    output: z.string(),
    run: ({ n }) => Effect.succeed(n.toFixed())
  })
  expectTypeOf(zod).toEqualTypeOf<Tool.Tool<"t", { n: number }, string>>()
  const ark = Tool.fromPromise("t", {
    description,
    input: type({ n: "string.numeric.parse" }),
    output: type("number"),
    run: async ({ n }) => n
  })
  expectTypeOf<[Tool.Input<typeof ark>, Tool.Output<typeof ark>]>().toEqualTypeOf<[{ n: number }, number]>()
  const legacy = Tool.make("t", {
    description,
    input: fromLegacySchema(Legacy.Struct({ at: Legacy.Date })),
    run: ({ at }) => Effect.succeed(at)
  })
  expectTypeOf<Tool.Output<typeof legacy>>().toEqualTypeOf<Date>()
  const raw = Tool.make("t", {
    description,
    input: fromJsonSchema<{ n: number }>({}),
    run: ({ n }) => Effect.succeed(n)
  })
  expectTypeOf<Tool.Output<typeof raw>>().toBeNumber()

  // @ts-expect-error the output is a string
  Tool.make("t", { description, output: z.string(), run: () => Effect.succeed(1) })
  // @ts-expect-error it needs the adapter
  Tool.make("t", { description, input: Legacy.Struct({}), run: () => Effect.void })
})
