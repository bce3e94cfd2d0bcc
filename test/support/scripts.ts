import { Effect, Schema } from "effect"
import { Tool, Toolkit } from "effect-toolcall"
import { CodeMode } from "effect-toolcall/code-mode"
import { SECRET, silent } from "./core.ts"

export class SoldOut extends Schema.TaggedError<SoldOut>()("SoldOut", { sku: Schema.String }) {}

export const shop = () => {
  const log: Array<string> = []
  const description = ""
  const toolkit = Toolkit.make(
    Tool.make("echo", {
      description,
      readOnly: true,
      input: Schema.Struct({ v: Schema.optional(Schema.Unknown) }),
      run: ({ v }) => Effect.succeed(v)
    }),
    Tool.make("pay", {
      description,
      input: Schema.Struct({ n: Schema.Int }),
      run: ({ n }) =>
        Effect.delay(
          Effect.sync(() => {
            log.push(`paid ${n}`)
            return n
          }),
          20
        )
    }),
    Tool.make("order", { description, failure: SoldOut, run: () => new SoldOut({ sku: "k1" }) }),
    Tool.make("bug", { description, run: () => Effect.die(new Error(SECRET)) }),
    Tool.make("leak", { description, run: () => Effect.fail({ token: SECRET }) }),
    Tool.make("garble", { description, output: Schema.Number, run: () => Effect.succeed(SECRET as never) }),
    Tool.make("slow", { description, timeout: "10 millis", run: () => Effect.never }),
    Tool.make("hang", {
      description,
      run: () =>
        Effect.ensuring(
          Effect.never,
          Effect.sync(() => log.push("cleaned"))
        )
    })
  )
  const run = (source: string, options?: CodeMode.Options) => silent(CodeMode.run(toolkit, source, options))
  return {
    log,
    toolkit,
    run,
    fail: (source: string, options?: CodeMode.Options) =>
      Effect.map(Effect.flip(run(source, options)), (error): any => error)
  }
}
