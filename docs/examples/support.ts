// A support agent with a service, an approval and a script tool. Run it with: npx jiti docs/examples/support.ts
import { Context, Effect, Layer, Schema } from "effect"
import { Approver, Tool, Toolkit } from "effect-toolcall"
import { Agent } from "effect-toolcall/agent"
import { CodeMode, Sandbox } from "effect-toolcall/code-mode"
import { ScriptedModel } from "effect-toolcall/testing"

const Order = Schema.Struct({ id: Schema.String, cents: Schema.Int, late: Schema.Boolean })
class Orders extends Context.Tag("Orders")<Orders, Map<string, typeof Order.Type>>() {}
class NoSuchOrder extends Schema.TaggedError<NoSuchOrder>()("NoSuchOrder", { id: Schema.String }) {}

const listOrders = Tool.make("list_orders", {
  description: "List the customer's orders.",
  output: Schema.Array(Order),
  readOnly: true,
  run: () => Effect.map(Orders, (orders) => [...orders.values()])
})

const refund = Tool.make("refund", {
  description: "Refund an order in full, and give the cents paid back.",
  input: Schema.Struct({ id: Schema.String }),
  failure: NoSuchOrder,
  run: ({ id }) =>
    Effect.gen(function* () {
      const orders = yield* Orders
      const { cents } = orders.get(id) ?? (yield* new NoSuchOrder({ id }))
      orders.delete(id)
      return cents
    })
}).pipe(
  Tool.lockBy(({ id }) => id),
  Tool.requireApproval
)

const toolkit = Toolkit.make(refund, CodeMode.tool(Toolkit.make(listOrders)))

const services = Layer.mergeAll(
  Layer.succeed(Orders, new Map([["A7", { id: "A7", cents: 1250, late: true }]])),
  Sandbox.layer(),
  // TerminalApprover.layer() asks a person.
  Approver.each((request) =>
    Effect.sync(() => {
      console.log("Approving", request.toolName, JSON.stringify(request.arguments))
      return { _tag: "Approve" }
    })
  ),
  // OpenAiCompatible.layer({ baseUrl, model, apiKey }) reaches a provider.
  ScriptedModel.layer([
    {
      calls: [
        { name: "run_script", arguments: { code: "(await tools.list_orders()).filter(o => o.late).map(o => o.id)" } }
      ]
    },
    { calls: ["A7", "Z9"].map((id) => ({ name: "refund", arguments: { id } })) },
    "Order A7 is refunded."
  ])
)

const { outcomes, text } = await Effect.runPromise(
  Effect.provide(Agent.run({ toolkit, prompt: "Refund my late orders." }), services)
)
for (const outcome of outcomes) console.log(`${outcome.toolName}: ${outcome.text}`)
console.log(text)
