import { Effect, Schema } from "effect"
import { Tool, Toolkit } from "effect-toolcall"
import { SECRET } from "./core.ts"

export class Frozen extends Schema.TaggedError<Frozen>()("Frozen", {}) {}

/** Tools whose effects are written to `effects`. */
export const bank = (slowMillis = 5) => {
  const effects: Array<string> = []
  const input = Schema.Struct({ n: Schema.Int })
  const acting = <const Name extends string>(name: Name, takes = 0) =>
    Tool.make(name, {
      description: "",
      input,
      timeout: "10 seconds",
      run: ({ n }) =>
        Effect.suspend(() => {
          effects.push(`${name} ${n}`)
          return Effect.as(takes > 0 ? Effect.sleep(takes) : Effect.void, n)
        })
    })
  const tools = {
    stamp: acting("stamp"),
    slow: acting("slow", slowMillis),
    pay: acting("pay"),
    wipe: Tool.requireApproval(acting("wipe")),
    look: Tool.make("look", { description: "", readOnly: true, run: () => Effect.succeed("seen") }),
    frozen: Tool.make("frozen", { description: "", readOnly: true, failure: Frozen, run: () => new Frozen() }),
    bug: Tool.make("bug", { description: "", readOnly: true, run: () => Effect.die(new Error(SECRET)) })
  }
  return { ...tools, effects, toolkit: Toolkit.make(...Object.values(tools)) }
}

export const act = (name: string, n?: number) => ({ name, arguments: n === undefined ? {} : { n } })
