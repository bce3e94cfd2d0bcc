import { getEventListeners } from "node:events"
import { Readable } from "node:stream"
import { Context, Effect, Layer, Logger } from "effect"
import { Tool, Toolkit } from "effect-toolcall"
import { ModelRateLimited } from "effect-toolcall/agent"
import { parse, runAgent, settle } from "effect-toolcall/promise"
import { ScriptedModel } from "effect-toolcall/testing"
import { OpenAiChat, ProviderError } from "effect-toolcall/wire"
import { expect, it } from "vitest"
import { z } from "zod"
import { act, bank } from "../support/bank.ts"
import { call, errorOf, kind, SECRET } from "../support/core.ts"
import { bodyOf, eventsOf } from "../support/replies.ts"

const layer = Logger.remove(Logger.defaultLogger)
const approve = () => ({ _tag: "Approve" }) as const

/** A tool that aborts the run once it has started, and then waits for its own signal. */
const aborting = () => {
  const controller = new AbortController()
  const seen: Array<string> = []
  const tool = Tool.fromPromise("stop", {
    description: "",
    run: (_, { signal }) =>
      new Promise(() => {
        signal.addEventListener("abort", () => seen.push("aborted"))
        return setTimeout(() => controller.abort())
      })
  })
  return { seen, signal: controller.signal, tool }
}

it("settle gives the same outcomes as a batch, and leaves no listener behind", async () => {
  const { signal } = new AbortController()
  const calls = [call("pay", { n: 1 }), call("bug"), call("wipe", { n: 2 }), call("nope")]
  const outcomes = await settle(bank().toolkit, calls, {
    layer,
    signal,
    approve: () => Promise.reject(new Error("gone"))
  })
  expect(outcomes.map(kind)).toEqual(["Success", "ToolExecutionError", "ToolDenied", "ToolNotFound"])
  expect([errorOf(outcomes[1]).reason.defect.message, getEventListeners(signal, "abort")]).toEqual([SECRET, []])
})

it("an abort resolves settle with every outcome", async () => {
  const { seen, signal, tool } = aborting()
  const toolkit = Toolkit.make(tool, bank().look)
  const calls = [call("look"), call("stop"), call("look")]
  expect(await settle(toolkit, calls, { signal, concurrency: 1 })).toMatchObject([
    { value: "seen" },
    { started: true },
    { started: false }
  ])
  expect(await settle(toolkit, calls, { signal })).toMatchObject(calls.map(() => ({ started: false })))
  expect(seen).toEqual(["aborted"])
})

it("the layer is built and released, and bad options reject with their own error", async () => {
  const Db = Context.GenericTag<string>("Db")
  const log: Array<string> = []
  const db = Layer.scoped(
    Db,
    Effect.acquireRelease(Effect.succeed("rows"), () => Effect.sync(() => log.push("closed")))
  )
  const toolkit = Toolkit.make(Tool.make("query", { description: "", run: () => Db }))
  expect([(await settle(toolkit, [call("query")], { layer: db }))[0]!.text, log]).toEqual(["rows", ["closed"]])
  await expect(settle(toolkit, [], { layer: db, concurrency: 0 })).rejects.toBeInstanceOf(RangeError)
})

it("runAgent gives a typed answer, or a failure with the conversation", async () => {
  const { toolkit } = bank()
  const steps = [{ calls: [act("wipe", 1)] }, { calls: [{ name: "final_answer", arguments: { n: 1 } }] }]
  const options = { toolkit, prompt: "Go", approve, output: z.object({ n: z.number() }) }
  expect(await runAgent({ ...options, model: ScriptedModel.layer(steps) })).toMatchObject({
    _tag: "Done",
    output: { n: 1 }
  })
  expect(
    await runAgent({ ...options, model: ScriptedModel.layer([steps[0]!, new ModelRateLimited({ message: "" })]) })
  ).toMatchObject({
    _tag: "Failed",
    error: { _tag: "ModelFailed", error: { _tag: "ModelRateLimited" } },
    messages: [{ role: "user" }, { role: "assistant" }, { outcome: "Success" }]
  })
})

it("an aborted run gives a conversation that can be continued", async () => {
  const { signal, tool } = aborting()
  const toolkit = Toolkit.make(tool)
  const stopped = await runAgent({
    toolkit,
    prompt: "Go",
    signal,
    model: ScriptedModel.layer([{ calls: [act("stop")] }])
  })
  expect(stopped).toMatchObject({ _tag: "Interrupted", messages: [{}, {}, { outcome: "Interrupted" }] })
  const { messages } = stopped
  expect(await runAgent({ toolkit, messages, signal, model: ScriptedModel.layer([]) })).toMatchObject({
    _tag: "Interrupted",
    messages
  })
  expect(await runAgent({ toolkit, messages, model: ScriptedModel.layer(["Fine"]) })).toMatchObject({ text: "Fine" })
})

it("parse reads a body or a stream, and rejects with the typed error", async () => {
  const turn = { calls: [{ id: "a", name: "look", arguments: "{}" }] }
  for (const body of [bodyOf("openai-chat", turn), Readable.from(eventsOf("openai-chat", turn, (text) => [text]))])
    expect((await parse(OpenAiChat, body)).calls).toEqual(turn.calls)
  await expect(parse(OpenAiChat, { error: { message: "no" } })).rejects.toBeInstanceOf(ProviderError)
})

it("a layer that hangs or fails to close costs no outcome", async () => {
  const toolkit = Toolkit.make(bank().wipe)
  const calls = [call("wipe", { n: 1 }), call("wipe", { n: 2 })]
  const approve = ({ input }: any) => input.n === 1
  const broken = Layer.merge(layer, Layer.scopedDiscard(Effect.addFinalizer(() => Effect.die("on purpose"))))
  expect((await settle(toolkit, calls, { approve, layer: broken })).map(kind)).toEqual(["Success", "ToolDenied"])
  const stuck = { approve, layer: Layer.effectDiscard(Effect.never), signal: AbortSignal.timeout(20) }
  expect(await settle(toolkit, calls, stuck)).toMatchObject([{ started: false }, { started: false }])
})
