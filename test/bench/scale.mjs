// Ten times the input should take ten times as long, and ten times the memory.
import assert from "node:assert/strict"
import { setTimeout } from "node:timers/promises"
import { Cause, Effect, Schema, Stream } from "effect"
import { Batch, OpenAiChat, Tool, Toolkit } from "./library.mjs"
import { heading, median, race, row } from "./measure.mjs"

class Odd extends Schema.TaggedError()("Odd", { n: Schema.Number }) {}
const input = Schema.Struct({ n: Schema.Number, text: Schema.optional(Schema.String) })
const tool = (name, run) => Tool.make(name, { description: `The tool ${name}.`, input, failure: Odd, run })
const toolkit = Toolkit.make(
  tool("ok", ({ n, text }) => Effect.succeed(text?.length ?? n)),
  tool("wait", ({ n }) => Effect.as(Effect.yieldNow(), n)),
  tool("fail", ({ n }) => new Odd({ n }))
)
const callsTo = (name, length) => Array.from({ length }, (_, n) => ({ id: `c${n}`, name, arguments: `{"n":${n}}` }))
const heap = () => {
  globalThis.gc()
  return process.memoryUsage().heapUsed / 2 ** 20
}

const batchOf = (name) => (size) => {
  const calls = callsTo(name, size)
  return {
    run: () => Effect.runPromise(Batch.run(toolkit, calls)),
    check: (outcomes) => assert.equal(outcomes.at(-1).value, size - 1)
  }
}

const failing = (size) => {
  const calls = callsTo("fail", size)
  const run = async () => {
    const error = await Effect.runPromise(Effect.flip(Batch.run(toolkit, calls)))
    return { error, printed: String(error), json: JSON.stringify(error) }
  }
  const check = ({ error, json, printed }) =>
    assert.deepEqual(
      [Cause.failures(error.cause).length, printed.split("\n").length - 1, json.includes(`"c${size - 1}"`)],
      [size, size, true]
    )
  return { run, check }
}

const streamed = (size) => {
  const pieces = JSON.stringify({ n: 0, text: "x".repeat(size) }).match(/.{1,16}/g)
  const chunk = (call, finish_reason) =>
    JSON.stringify({ choices: [{ index: 0, delta: { tool_calls: [{ index: 0, ...call }] }, finish_reason }] })
  const events = [
    chunk({ id: "c", function: { name: "ok" } }),
    ...pieces.map((piece) => chunk({ function: { arguments: piece } })),
    chunk({}, "tool_calls")
  ]
  const work = Effect.gen(function* () {
    const reply = yield* OpenAiChat.parseStream(Stream.fromIterable(events))
    return OpenAiChat.messages(reply, yield* Batch.settle(toolkit, reply.calls))
  })
  return { run: () => Effect.runPromise(work), check: (messages) => assert.equal(messages[1].content, String(size)) }
}

const manyTools = (size) => ({
  run: async () => {
    const kit = Toolkit.make(...Array.from({ length: size }, (_, i) => tool(`tool_${i}`, ({ n }) => Effect.succeed(n))))
    const calls = kit.tools.map(({ name }, n) => ({ id: name, name, arguments: { n } }))
    return {
      kit,
      declared: OpenAiChat.tools(kit, { strict: true }),
      outcomes: await Effect.runPromise(Batch.run(kit, calls))
    }
  },
  check: ({ declared, outcomes }) => assert.deepEqual([declared.length, outcomes.at(-1).value], [size, size - 1])
})

const keptOnce = async ({ check, run }) => {
  // What a job used can linger until the event loop has turned.
  await setTimeout(10)
  const before = heap()
  const result = await run()
  await setTimeout(10)
  const after = heap()
  check(result)
  return after - before
}

/** Now and then the engine holds on to a finished job, which raises one reading and lowers the next. */
const kept = async (job) => median([await keptOnce(job), await keptOnce(job), await keptOnce(job)])

heading("Growth", "Job", "Small, ms", "Large, ms", "Ratio", "Small, MiB kept", "Large, MiB kept")
for (const [name, small, make] of [
  ["10,000 to 100,000 calls", 10_000, batchOf("ok")],
  ["The same, each waiting", 10_000, batchOf("wait")],
  ["The same, all failing, printed and serialised", 10_000, failing],
  ["400 KB to 4 MB of streamed arguments", 400_000, streamed],
  ["100 to 1,000 tools, made, declared and called", 100, manyTools]
]) {
  const jobs = [make(small), make(10 * small)]
  const times = await race(
    jobs.map(({ run }) => run),
    { rounds: 3, before: heap, check: (result, i) => jobs[i].check(result) }
  )
  // The first reading would be lowered by what the large job has just left behind.
  await keptOnce(jobs[0])
  row(name, ...times, times[1] / times[0], await kept(jobs[0]), await kept(jobs[1]))
}

heading("A million calls, in batches of 100", "After call", "Heap, MiB")
const mixed = [...callsTo("ok", 60), ...callsTo("wait", 35), ...callsTo("fail", 5)].map((call, i) => ({
  ...call,
  id: `c${i}`
}))
for (let made = 100; made <= 1e6; made += 100) {
  assert.equal(
    (await Effect.runPromise(Batch.settle(toolkit, mixed))).filter(({ _tag }) => _tag === "Success").length,
    95
  )
  if ([1e5, 5e5, 1e6].includes(made)) row(made.toLocaleString("en"), heap())
}
