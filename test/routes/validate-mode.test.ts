/** Watches `Effect.all` from inside the library, and changes what its validate mode collects. */
import { beforeEach, expect, it, vi } from "vitest"
import { Cause, Effect, Layer, Logger, Option, Stream } from "effect"
import { Approver, Batch, Tool } from "effect-toolcall"
import { Agent, Journal } from "effect-toolcall/agent"
import { settle } from "effect-toolcall/promise"
import { ScriptedModel } from "effect-toolcall/testing"
import { act, bank } from "../support/bank.ts"
import { call, silent } from "../support/core.ts"

const mode = vi.hoisted(() => ({
  /** For each use of the mode, its number of members and what it collected. */
  uses: [] as Array<{ members: number; collected: Array<any> }>,
  change: (collected: Array<any>) => collected
}))

vi.mock("effect/Effect", async (original) => {
  const real = await original<typeof Effect>()
  const all = (members: Array<Effect.Effect<unknown, unknown>>, options?: any) => {
    if (options?.mode !== "validate") return real.all(members, options)
    return real.mapError(real.all(members, options), (collected: any) => {
      mode.uses.push({ members: members.length, collected })
      return mode.change(collected)
    })
  }
  return { ...real, all }
})

beforeEach(() => {
  mode.uses = []
  mode.change = (collected) => collected
})

const { bug, frozen, stamp, toolkit } = bank()
const wanted = [act("frozen"), act("stamp", 1), act("bug"), act("nope"), act("stamp", 2)]
const calls = wanted.map(({ arguments: args, name }) => call(name, args))
const run = (effect: Effect.Effect<any, any, any>) => {
  const services = Layer.mergeAll(ScriptedModel.layer([{ calls: wanted }, "ok"]), Journal.layerMemory, Approver.later)
  return Effect.runPromise(silent(Effect.provide(Effect.scoped(effect), services)) as Effect.Effect<any>)
}

it.each<[string, () => Promise<unknown>]>([
  ["Batch.run", () => run(Effect.flip(Batch.run(toolkit, calls)))],
  ["Batch.run, one at a time", () => run(Effect.flip(Batch.run(toolkit, calls, { concurrency: 1 })))],
  ["Batch.settle", () => run(Batch.settle(toolkit, calls))],
  ["Batch.start", () => run(Effect.flatMap(Batch.start(toolkit, calls), (handle) => handle.await))],
  ["Batch.stream", () => run(Stream.runDrain(Batch.stream(toolkit, calls)))],
  ["Agent.run", () => run(Agent.run({ toolkit, prompt: "Go" }))],
  ["Agent.start", () => run(Agent.start({ toolkit, prompt: "Go" }))],
  [
    "settle, for promises",
    () => settle(toolkit, calls, { approve: () => false, layer: Logger.remove(Logger.defaultLogger) })
  ]
])("under %s each call is one member, and the mode collects the Cause of each that fails", async (_, route) => {
  await route()
  const tagsOf = (cause: Cause.Cause<any>) => Array.from(Cause.failures(cause), ({ _tag }) => _tag).join()
  const uses = mode.uses.map(({ collected, members }) => [
    members,
    collected.map((cause) => Option.getOrNull(Option.map(cause, tagsOf)))
  ])
  expect(uses).toEqual([[5, ["ToolExecutionError", null, "ToolExecutionError", "ToolNotFound", null]]])
})

it.each<[string, Effect.Effect<unknown, any, any>]>([
  ["Batch.run", Batch.run(toolkit, calls.slice(0, 3))],
  ["Batch.all", Batch.all([Tool.call(frozen), Tool.call(stamp, { n: 1 }), Tool.call(bug)])]
])("the Cause of the error of %s is what the mode collected, and nothing else", async (_, batch) => {
  mode.change = (collected) => collected.map((cause, index) => Option.as(cause, Cause.fail(`planted ${index}`)))
  const error = await run(Effect.flip(batch))
  expect(error.cause).toEqual(Cause.parallel(Cause.fail("planted 0"), Cause.fail("planted 2")))
  expect(error.failures).toEqual(["planted 0", "planted 2"])
})
