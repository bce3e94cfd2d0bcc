// A runner for tests to kill: worker.mjs <store> <log> <runs>. It starts that many runs, approves all that they ask,
// and logs every effect. Each line is also printed, so that a test can choose its moment.
import { once } from "node:events"
import { appendFileSync } from "node:fs"
import { Effect, Layer, Schedule, Schema } from "effect"
import { Tool, Toolkit } from "effect-toolcall"
import { Model } from "effect-toolcall/agent"
import { CodeMode, Sandbox } from "effect-toolcall/code-mode"
import { Durable } from "effect-toolcall/durable"

const [store, path, runs] = process.argv.slice(2)
const log = (entry) => {
  appendFileSync(path, `${JSON.stringify({ ...entry, pid: process.pid })}\n`)
  console.log(entry.is)
}

const acting = (name, options) =>
  Tool.make(name, {
    description: "",
    input: Schema.Struct({ run: Schema.String, n: Schema.Int, luck: Schema.optional(Schema.String) }),
    ...options,
    run: (input, { idempotencyKey: key }) =>
      Effect.suspend(() => {
        log({ is: "effect", tool: name, key, ...input })
        return Effect.delay(Effect.succeed(input.n), 5 + Math.random() * 20)
      })
  })
const tools = [
  acting("pay"),
  acting("put", { idempotent: true }),
  acting("look", { readOnly: true }),
  Tool.requireApproval(acting("wipe"))
]

// Its calls depend on a random number and on a race, so only a faithful replay makes the same ones.
const script = (run) => `const run = "${run}"
  const luck = Math.random() + " " + await Promise.race([tools.look({ run, n: 10 }), tools.look({ run, n: 11 })])
  await Promise.allSettled([tools.pay({ run, n: 12, luck }), tools.put({ run, n: 13, luck })])
  await Promise.allSettled([tools.wipe({ run, n: 14, luck })])
  return luck`

const generate = ({ messages }) =>
  Effect.suspend(() => {
    const [run, step] = [messages[0].content, messages.filter(({ role }) => role === "assistant").length]
    const act = (name, n) => ({ id: `${n}`, name, arguments: { run, n } })
    const steps = [
      [act("pay", 1), act("put", 2), act("wipe", 3), act("look", 4), act("pay", 5)],
      [{ id: "script", name: "run_script", arguments: { code: script(run) } }],
      [act("pay", 20)]
    ]
    const usage = { inputTokens: 1, outputTokens: 0, cachedInputTokens: 0, reasoningTokens: 0 }
    log({ is: "model", run, step })
    return Effect.delay(Effect.succeed({ calls: steps[step] ?? [], text: "", finishReason: "stop", usage }), 5)
  })

const job = Durable.agent("work", {
  toolkit: Toolkit.make(...tools, CodeMode.tool(Toolkit.make(...tools), { timeout: "5 minutes" })),
  onEvent: ({ event }, run) =>
    event?._tag === "Ended" && log({ is: "ended", run, id: event.callId, outcome: event.outcome._tag })
})

const approve = Effect.flatMap(
  Durable.pending,
  Effect.forEach((request) => Effect.ignore(Durable.answer(request, { _tag: "Approve" })))
)

const stopped = once(process, "SIGTERM")

await Effect.gen(function* () {
  console.log("ready")
  for (let i = 0; i < Number(runs); i++) yield* Durable.start(job, `run-${i}`, { prompt: `run-${i}` })
  yield* Effect.raceFirst(
    Effect.repeat(Effect.ignore(approve), Schedule.spaced(50)),
    Effect.promise(() => stopped)
  )
}).pipe(
  Effect.provide(Durable.layer({ store, jobs: [job], takeoverAfter: process.env.TAKEOVER })),
  Effect.provide([Sandbox.layer({ size: 2 }), Layer.succeed(Model, { generate })]),
  Effect.runPromise
)
