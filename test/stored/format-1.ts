/** The agent that wrote the files beside this one. Like them, it must not change. */
import { Effect, Schema } from "effect"
import { Tool, Toolkit } from "effect-toolcall"
import { CodeMode } from "effect-toolcall/code-mode"

export class OutOfStock extends Schema.TaggedError<OutOfStock>()("OutOfStock", { left: Schema.Int }) {}

export const shop = () => {
  const effects: Array<string> = []
  const input = Schema.Struct({ cents: Schema.Int })
  const acting = (name: string) =>
    Tool.make(name, {
      description: "",
      input,
      output: Schema.Date,
      run: ({ cents }) => Effect.sync(() => (effects.push(`${name} ${cents}`), new Date(0)))
    })
  const [charge, refund] = [acting("charge"), Tool.requireApproval(acting("refund"))]
  const toolkit = Toolkit.make(
    charge,
    refund,
    Tool.make("reserve", { description: "", failure: OutOfStock, run: () => new OutOfStock({ left: 0 }) }),
    Tool.make("broken", { description: "", run: () => Effect.die("a bug") }),
    Tool.external("locate", { description: "", output: Schema.String }),
    CodeMode.tool(Toolkit.make(charge, refund))
  )
  return { effects, toolkit }
}

const code =
  "const cents = Math.ceil(Math.random() * 1e6); await tools.charge({ cents }); await tools.refund({ cents }); return cents"

export const firstSteps = [
  {
    reasoning: "First.",
    calls: [{ name: "charge", arguments: '{"cents": "5",}' }, { name: "reserve" }, { name: "broken" }, { name: "nope" }]
  },
  {
    calls: [
      { name: "refund", arguments: { cents: 5 } },
      { name: "locate" },
      { name: "run_script", arguments: { code } }
    ]
  }
]
