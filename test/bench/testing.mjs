// How many trials of `checkRun` fit in a second, on a program of three tools with a nested call.
import assert from "node:assert/strict"
import { Context, Effect, Layer, Schema } from "effect"
import { checkRun, Tool, Toolkit } from "./library.mjs"
import { heading, race, row } from "./measure.mjs"

const Shop = Context.GenericTag("Shop")
const layer = Layer.sync(Shop, () => ({ receipts: new Set() }))
const invariant = ({ outcomes }) =>
  Effect.map(Shop, ({ receipts }) => receipts.size <= outcomes.filter(({ toolName }) => toolName !== "count").length)

const toolkitWith = (pause) => {
  const options = { description: "", input: Schema.Struct({ cents: Schema.Int }) }
  const charge = Tool.make("charge", {
    ...options,
    idempotent: true,
    run: (_, { idempotencyKey }) =>
      Effect.andThen(
        pause,
        Effect.map(Shop, ({ receipts }) => receipts.add(idempotencyKey).size)
      )
  })
  const order = Tool.make("order", {
    ...options,
    idempotent: true,
    run: (input, parent) => Tool.call(charge, input, { parent })
  })
  const count = Tool.make("count", {
    ...options,
    readOnly: true,
    run: () => Effect.map(Shop, ({ receipts }) => receipts.size)
  })
  return Toolkit.make(charge, order, count)
}

const steps = [["order", "count"], ["charge"]].map((names) => names.map((name) => ({ name, arguments: { cents: 1 } })))

heading("checkRun", "Program", "Trials", "Trials a second", "Target")
for (const [name, pause, given] of [
  ["Three calls in two steps", Effect.void, steps],
  ["The same, with sleeps", Effect.sleep("1 minute"), steps],
  ["Steps that are made up", Effect.void, undefined]
]) {
  const toolkit = toolkitWith(pause)
  let trials
  const [millis] = await race([() => Effect.runPromise(checkRun(toolkit, { steps: given, layer, invariant }))], {
    rounds: 5,
    check: (result) => {
      assert.equal(result.trials, trials ?? result.trials)
      trials = result.trials
    }
  })
  row(name, trials, (1000 * trials) / millis, 200)
}
