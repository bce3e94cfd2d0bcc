/** Every recorded reply gives the calls that a plain reading of it finds, and messages that its provider accepts. */
import assert from "node:assert/strict"
import { readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { Effect, Either, Schema, Stream } from "effect"
import { Batch, Tool, Toolkit } from "effect-toolcall"
import { violations } from "../support/provider-rules.ts"
import { type Format, wires } from "../support/replies.ts"
import { check, jsonLines, run, tally } from "./report.ts"

interface Recorded {
  readonly name: string
  readonly format: Format
  readonly body?: any
  readonly events?: Array<any>
  readonly damaged?: Array<string>
}

const sse = (text: string) =>
  text.split(/\r?\n/).flatMap((line) => (line.startsWith("data: {") ? [JSON.parse(line.slice(6))] : []))

/** A fixture may hold several responses in a row. */
const responses = (events: Array<any>) => {
  const groups: Array<Array<any>> = [[]]
  for (const event of events) {
    groups.at(-1)!.push(event)
    if (["message_stop", "response.completed"].includes(event.type)) groups.push([])
  }
  return groups.filter((group) => group.length > 0)
}

const formatOf = (path: string): Format =>
  /^anthropic\/|\/messages/.test(path)
    ? "anthropic"
    : /responses|^azure/.test(path)
      ? "openai-responses"
      : "openai-chat"

export const recordings = (folder: string) =>
  readdirSync(join(folder, "recordings"))
    .filter((file) => file.endsWith(".jsonl"))
    .flatMap((file) => jsonLines(join(folder, "recordings", file)))

const load = (folder: string): Array<Recorded> => [
  ...readdirSync(join(folder, "replies"), { recursive: true, encoding: "utf8" }).flatMap((name): Array<Recorded> => {
    const [path, format] = [join(folder, "replies", name), formatOf(name)]
    if (name.endsWith(".json")) return [{ name, format, body: JSON.parse(readFileSync(path, "utf8")) }]
    if (name.endsWith(".sse")) return [{ name, format, events: sse(readFileSync(path, "utf8")) }]
    if (!name.endsWith(".txt")) return []
    const lines = readFileSync(path, "utf8").trim().split("\n")
    const events = lines.flatMap((line) =>
      Either.getOrElse(
        Either.try(() => [JSON.parse(line)]),
        () => []
      )
    )
    // A file with a line that is not JSON must be refused as it stands. Its other events are checked as well.
    const damaged = events.length < lines.length ? [{ name, format, damaged: lines }] : []
    return [...damaged, ...responses(events).map((events) => ({ name, format, events }))]
  }),
  ...recordings(folder).map(({ path, response, source, stream }) => ({
    name: source,
    format: formatOf(path),
    ...(stream ? { events: sse(response) } : { body: response })
  }))
]

/** The naive way, which is right for well-behaved servers. */
const heldCalls = ({ body, events, format }: Recorded): Array<[id: string, name: string, args: unknown]> => {
  const value = (text: string | undefined) => JSON.parse(text || "{}")
  if (format === "openai-responses") {
    const items =
      body?.output ?? events!.filter(({ type }) => type === "response.output_item.done").map(({ item }) => item)
    return items.flatMap((item: any) =>
      item.type === "function_call"
        ? [[item.call_id, item.name, value(item.arguments)]]
        : item.type === "custom_tool_call"
          ? [[item.call_id, item.name, item.input]]
          : []
    )
  }
  if (format === "anthropic") {
    const last = events?.slice(events.findLastIndex(({ type }) => type === "message_start"))
    const streamed = (index: number) =>
      last!.map((event) => (event.index === index && event.delta?.partial_json) || "").join("")
    const blocks = body?.content ?? [
      ...last![0].message.content,
      ...last!
        .filter((event) => event.content_block)
        .map(({ content_block, index }) => ({ ...content_block, json: streamed(index) }))
    ]
    return blocks
      .filter(({ type }: any) => type === "tool_use")
      .map((block: any) => [block.id, block.name, block.json ? value(block.json) : block.input])
  }
  if (body)
    return (body.choices[0].message.tool_calls ?? []).map((call: any) => [
      call.id,
      call.function.name,
      value(call.function.arguments)
    ])
  const deltas = events!.flatMap((event) => event.choices[0]?.delta.tool_calls ?? [])
  return deltas
    .filter(({ id }) => id)
    .map(({ function: { name }, id, index }) => [
      id,
      name,
      value(deltas.map((delta) => (delta.index === index && delta.function.arguments) || "").join(""))
    ])
}

/** What must go back untouched. A Responses stream repeats its items, and only the `done` copy counts. */
const signatures = ({ body, events }: Recorded) => {
  const source =
    body ?? events!.filter(({ type }) => !type?.startsWith("response.") || type === "response.output_item.done")
  return [...JSON.stringify(source).matchAll(/"(?:signature|thought_signature|encrypted_content)":"([^"]+)"/g)].map(
    ([, signature]) => signature!
  )
}

const input = Schema.Record({ key: Schema.String, value: Schema.Unknown })

export const checkReplies = async (folder: string) => {
  const counts = tally()
  for (const recorded of load(folder)) {
    await check(recorded.name, async () => {
      const { body, events, format } = recorded
      const wire = wires[format]
      if (recorded.damaged) {
        const failure = await run(Effect.flip(wire.parseStream(Stream.fromIterable(recorded.damaged))))
        assert.match(String(failure), /^InvalidReply.*not JSON/)
        return counts.add("damaged files refused")
      }
      const result = await run(Effect.either(events ? wire.parseStream(Stream.fromIterable(events)) : wire.parse(body)))
      const error = [typeof body === "string" ? JSON.parse(body) : body, ...(events ?? [])].find(
        (part) => part?.error
      )?.error
      if (error) {
        assert(Either.isLeft(result) && result.left._tag === "ProviderError", "an error body must fail")
        assert.deepEqual(result.left.error, error)
        return counts.add("errors")
      }
      const reply = Either.getOrThrowWith(result, (failure) => failure)
      const held = heldCalls(recorded)
      const got = reply.calls.map(({ arguments: args, id, name }, i) => [
        held[i]?.[0] === "" ? "" : id,
        name,
        typeof args === "string" ? JSON.parse(args) : args
      ])
      assert.deepEqual(got, held)

      const names = new Set(reply.calls.map(({ name }) => name))
      const toolkit = Toolkit.make(
        ...[...names].map((name) => Tool.make(name, { description: "", input, run: Effect.succeed }))
      )
      const outcomes = await run(Batch.settle(toolkit, reply.calls))
      outcomes.forEach(
        (outcome, i) => typeof held[i]![2] === "string" || assert.deepEqual(JSON.parse(outcome.text), held[i]![2])
      )
      const messages = wire.messages(JSON.parse(JSON.stringify(reply)), outcomes)
      assert.deepEqual(violations(format, messages), [])
      const restarted = events?.filter(({ type }) => type === "message_start").length === 2
      for (const signature of signatures(recorded).slice(restarted ? 1 : 0)) {
        assert(JSON.stringify(messages).includes(signature), "a signature was dropped")
        counts.add("signatures")
      }
      counts.add(events ? "streams" : "bodies")
      counts.add("calls", held.length)
    })
  }
  counts.print("Replies")
}
