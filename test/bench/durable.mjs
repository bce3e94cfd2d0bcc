// PostgreSQL is measured too if TEST_POSTGRES names a server, as test/support/with-postgres.sh does.
import assert from "node:assert/strict"
import { spawn } from "node:child_process"
import { EventEmitter, once } from "node:events"
import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { setTimeout } from "node:timers/promises"
import { fileURLToPath } from "node:url"
import { Effect, Layer, ManagedRuntime } from "effect"
import { Agent, Durable, Model, Tool, Toolkit } from "./library.mjs"
import { heading, race, row } from "./measure.mjs"

const folder = mkdtempSync(join(tmpdir(), "bench-"))
const postgres = process.env.TEST_POSTGRES && `${process.env.TEST_POSTGRES}/postgres`
const stores = Object.entries({ SQLite: join(folder, "runs.db"), ...(postgres && { PostgreSQL: postgres }) })

// The prompt is a number of steps, each a model reply and one call with effects. With a "?" after it, the last asks.
const usage = { inputTokens: 0, outputTokens: 0, cachedInputTokens: 0, reasoningTokens: 0 }
const generate = ({ messages }) => {
  const [prompt, step] = [messages[0].content, (messages.length + 1) / 2]
  const name = step === parseInt(prompt) && prompt.endsWith("?") ? "gated" : "act"
  return Effect.succeed({
    calls: step > parseInt(prompt) ? [] : [{ id: `c${step}`, name }],
    text: "",
    finishReason: "stop",
    usage
  })
}
const model = Layer.succeed(Model, { generate })
const tool = (name) => Tool.make(name, { description: "", run: () => Effect.void })
const options = { toolkit: Toolkit.make(tool("act"), Tool.requireApproval(tool("gated"))), maxSteps: 5000 }
const job = Durable.agent("bench", options)
const hang = new EventEmitter()
const run = (_, { signal }) =>
  new Promise(() => {
    signal.addEventListener("abort", () => hang.emit("stopped"))
    return hang.emit("started")
  })
const hanging = Durable.batch("hanging", Toolkit.make(Tool.fromPromise("hang", { description: "", run })))
const runtimes = stores.map(([, store]) =>
  ManagedRuntime.make(Layer.provide(Durable.layer({ store, jobs: [job, hanging] }), model))
)
let serial = 0

heading("Durable runs", "Measure", "In memory", ...stores.map(([name]) => name))
for (const steps of [1, 200]) {
  const prompt = String(steps)
  const durable =
    (runtime) =>
    (id = `r${++serial}`) =>
      runtime.runPromise(Effect.zipRight(Durable.start(job, id, { prompt }), Durable.await(job, id)))
  const times = await race(
    [() => Effect.runPromise(Effect.provide(Agent.run({ ...options, prompt }), model)), ...runtimes.map(durable)],
    {
      rounds: steps === 1 ? 21 : 5,
      check: ({ messages }) => assert.equal(messages.length, 2 * steps + 2)
    }
  )
  row(steps === 1 ? "A run of one step, ms" : `A step of ${steps}, ms`, ...times.map((time) => time / steps))
}

for (const steps of [200, 2000]) {
  const paused = runtimes.map(() => [])
  for (const [i, runtime] of runtimes.entries()) {
    for (let n = 0; n < 4; n++) {
      const id = `r${++serial}`
      paused[i].push(
        (
          await runtime.runPromise(
            Effect.zipRight(Durable.start(job, id, { prompt: `${steps}?` }), Durable.untilIdle(id))
          )
        ).pending[0]
      )
    }
  }
  const resume =
    (runtime, i) =>
    (request = paused[i].pop()) =>
      runtime.runPromise(
        Effect.zipRight(Durable.answer(request, { _tag: "Approve" }), Durable.await(job, request.runId))
      )
  const check = ({ messages }) =>
    assert.deepEqual([messages.length, messages.at(-2).outcome], [2 * steps + 2, "Success"])
  row(`Resuming after ${steps} steps, ms`, "", ...(await race(runtimes.map(resume), { rounds: 3, check })))
}

const cancel = async (runtime, round) => {
  const id = `r${++serial}`
  await Promise.all([
    once(hang, "started"),
    runtime.runPromise(Durable.start(hanging, id, [{ id: "c", name: "hang" }]))
  ])
  await setTimeout(round * 23)
  const start = performance.now()
  await Promise.all([once(hang, "stopped"), runtime.runPromise(Durable.cancel(id))])
  return performance.now() - start
}
const worst = runtimes.map(() => 0)
for (let round = 0; round < 9; round++)
  for (const [i, runtime] of runtimes.entries()) worst[i] = Math.max(worst[i], await cancel(runtime, round))
row("Cancelling a call, worst of nine, ms", "", ...worst)
await Promise.all(runtimes.map((runtime) => runtime.dispose()))

/** From a runner's death in the middle of a run to the next step of that run, with a new process started at once. */
const takeOver = async (store) => {
  const worker = fileURLToPath(new URL("../durable/worker.mjs", import.meta.url))
  const start = () =>
    spawn(process.execPath, [worker, store, join(folder, "log"), "1"], { stdio: ["ignore", "pipe", "inherit"] })
  const says = (child, word) =>
    new Promise((resolve) => child.stdout.on("data", (text) => word.test(text) && resolve()))
  const kill = (child) => {
    child.kill("SIGKILL")
    return once(child, "exit")
  }
  const first = start()
  await says(first, /effect/)
  await kill(first)
  const [died, second] = [performance.now(), start()]
  await says(second, /effect|ended|model/)
  const seconds = (performance.now() - died) / 1000
  await kill(second)
  return seconds
}
const takeovers = []
for (const [, store] of stores) takeovers.push(await takeOver(store))
row("Taking over after SIGKILL, s", "", ...takeovers)
rmSync(folder, { recursive: true })
