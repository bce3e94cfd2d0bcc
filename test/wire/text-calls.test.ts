import { expect, it } from "@effect/vitest"
import { Effect, Schema, Stream } from "effect"
import { Batch, Tool, Toolkit } from "effect-toolcall"
import { adoptTextCalls, OpenAiChat } from "effect-toolcall/wire"
import { kind } from "../support/core.ts"
import { violations } from "../support/provider-rules.ts"
import { bodyOf, eventsOf, formats, wires } from "../support/replies.ts"

const toolkit = Toolkit.make(
  Tool.make("tide", {
    description: "",
    input: Schema.Struct({ port: Schema.String }),
    run: ({ port }) => Effect.succeed(port)
  })
)
const json = '{"name":"tide","arguments":{"port":"X"}}'
const tag = `<tool_call>\n${json}\n</tool_call>`

it.effect.each([
  [tag, 1, ["Success"]],
  [`Let me look. ${tag}\n${tag}\n`, 2, ["Success", "Success"]],
  [json, 1, ["Success"]],
  ['```json\n{"parameters": {"port": "X"}, "name": "tide"}\n```', 1, ["Success"]],
  [`<tool_call>${json}`, 1, ["Success"]],
  [`<tool_call>${json.slice(0, -1)}`, 1, ["InvalidToolArgs"]],
  [`<tool_call>${json.slice(0, -4)}`, 1, ["InvalidToolArgs"]],
  [tag.replace("tide", "wipe"), 1, []],
  [`${tag}\nis how a call looks.`, 1, []],
  [`For example:\n\`\`\`\n${tag}\n\`\`\``, 0, []],
  [`Write \`<tool_call>${json}</tool_call>\``, 0, []],
  [`The page said:\n> <tool_call>${json}</tool_call>`, 0, []],
  [`It said "${tag}"`, 0, []],
  [`<think>${tag}</think>`, 0, []],
  [`You could send ${json}`, 0, []],
  ['{"name":"tide"}', 0, []]
] as const)("%j", ([text, reported, outcomes]) =>
  Effect.gen(function* () {
    const reply = yield* OpenAiChat.parse(bodyOf("openai-chat", { text }))
    expect([reply.calls, reply.textCalls?.length ?? 0]).toEqual([[], reported])
    const adopted = adoptTextCalls(reply, toolkit)
    expect((yield* Batch.settle(toolkit, adopted.calls)).map(kind)).toEqual(outcomes)
    expect(adopted.textCalls?.length ?? 0).toBe(reported - outcomes.length)
  })
)

it.effect.each(formats)("an adopted call goes into the history as a real one, once: %s", (format) =>
  Effect.gen(function* () {
    const reply = adoptTextCalls(
      yield* wires[format].parseStream(Stream.fromIterable(eventsOf(format, { text: tag }))),
      toolkit
    )
    const messages = wires[format].messages(reply, yield* Batch.settle(toolkit, reply.calls))
    expect([reply.finishReason, reply.text, violations(format, messages)]).toEqual(["tool_calls", "", []])
    expect(JSON.stringify(messages).match(/tide/g)).toHaveLength(1)
  })
)

it.effect("text that repeats a real call is not adopted beside it", () =>
  Effect.map(
    OpenAiChat.parse(bodyOf("openai-chat", { text: tag, calls: [{ id: "a", name: "tide", arguments: "{}" }] })),
    (reply) => expect(adoptTextCalls(reply, toolkit).calls).toHaveLength(1)
  )
)
