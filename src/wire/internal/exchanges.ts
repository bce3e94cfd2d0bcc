/** Pairs each call with its result, in a form that a provider accepts whatever the model wrote. */
import * as Either from "effect/Either"
import * as Predicate from "effect/Predicate"
import { defaultLimits, parseArguments, widestLimits } from "../../internal/arguments/index.ts"
import { digest, quote, wellFormed, wireName } from "../../internal/base/index.ts"
import type { Media, ToolCall } from "../../internal/contract/index.ts"
import type { Reply, Result } from "../Reply.ts"
import { type Fields, records } from "./body.ts"

export interface Exchange {
  readonly call: ToolCall
  /** Legal and unique. */
  readonly id: string
  readonly name: string
  /** The arguments, always an object. An integer beyond 2^53 is a string of its digits. */
  readonly input: Fields
  /** The same as text, and byte for byte what the model wrote if that was valid. */
  readonly json: string
  /** Never blank. */
  readonly text: string
  readonly isError: boolean
  readonly media: ReadonlyArray<Media>
}

/** A copy with every string well-formed: one lone surrogate anywhere makes a provider refuse the request. */
export const sanitise = <A>(value: A): A => {
  const copy = (member: unknown): unknown => {
    if (typeof member === "string") return wellFormed(member)
    if (typeof member === "bigint") return String(member)
    if (Array.isArray(member)) return member.map(copy)
    if (!Predicate.isRecord(member)) return member
    if (typeof member["toJSON"] === "function") return member["toJSON"]()
    return Object.fromEntries(Object.entries(member).map(([key, field]) => [wellFormed(key), copy(field)]))
  }
  return copy(value) as A // Only the contents of strings change.
}

const replayable = (call: ToolCall, ran: boolean): Pick<Exchange, "input" | "json"> => {
  const reading = Either.getOrUndefined(parseArguments(call, ran ? widestLimits : defaultLimits))
  if (reading === undefined || !Predicate.isRecord(reading.value)) return { input: {}, json: "{}" }
  const input = sanitise(reading.value)
  const valid = typeof call.arguments === "string" && reading.repairs.length === 0
  return { input, json: valid ? String(call.arguments).replace(/^\uFEFF/, "") : JSON.stringify(input) }
}

/** Hands out the members of `items` by key, in order. */
const dealer = <A>(
  items: ReadonlyArray<A>,
  keyOf: (item: A) => string
): { take(key: string): A | undefined; rest(): Array<A> } => {
  const piles = new Map<string, Array<A>>()
  for (const item of items.toReversed()) {
    const pile = piles.get(keyOf(item))
    if (pile === undefined) piles.set(keyOf(item), [item])
    else pile.push(item)
  }
  return {
    take: (key) => piles.get(key)?.pop(),
    rest: () => {
      const left = new Set([...piles.values()].flat())
      return items.filter((item) => left.has(item))
    }
  }
}

const idsIn = (history: ReadonlyArray<unknown>): Set<unknown> =>
  new Set(
    records(history).flatMap((message) => [
      message["call_id"],
      ...[...records(message["tool_calls"]), ...records(message["content"])].map((part) => part["id"])
    ])
  )

const assignIds = (calls: ReadonlyArray<ToolCall>, legal: RegExp, history: ReadonlyArray<unknown>): Array<string> => {
  const taken = idsIn(history)
  // Legal ids are claimed first, so a replacement can never take the id of a later call.
  const kept = calls.map(({ id }) => legal.test(id) && !taken.has(id) && Boolean(taken.add(id)))
  const tries = new Map<string, number>()
  return calls.map(({ id }, i) => {
    if (kept[i] === true) return id
    for (;;) {
      tries.set(id, (tries.get(id) ?? 0) + 1)
      const made = digest(`${tries.get(id)} ${id}`.slice(0, 1024), 9)
      if (!taken.has(made) && taken.add(made)) return made
    }
  })
}

export const missing =
  "Error: no result was recorded for this call. It may have had effects; check before you repeat it."

export const exchanges = (
  reply: Reply,
  outcomes: ReadonlyArray<Result>,
  legalId: RegExp,
  history: ReadonlyArray<unknown> = []
): Array<Exchange> => {
  const results = dealer(outcomes, (outcome) => outcome.callId)
  const ids = assignIds(reply.calls, legalId, history)
  const paired = reply.calls.map((call, i): Exchange => {
    const result = results.take(call.id)
    const text = result?.text ?? missing
    return {
      call,
      id: ids[i]!,
      name: wireName(call.name),
      ...replayable(call, result?._tag === "Success"),
      text: text.trim() === "" ? "(empty result)" : text,
      isError: result?._tag !== "Success",
      media: result?.media ?? []
    }
  })
  const [stray] = results.rest()
  if (stray === undefined) return paired
  throw new TypeError(
    `The outcome for ${quote(stray.callId)} answers no call in this reply. Pass the reply whose calls were run.`
  )
}

/**
 * The provider's own items in their order, with each call item rewritten. Calls that it has no item for come last. A
 * reply from another format has no items, so its text is given as `plain` makes it.
 */
export const weave = (
  reply: Reply,
  paired: ReadonlyArray<Exchange>,
  format: {
    readonly name: string
    readonly plain: (text: string) => Fields
    /** The id of a call item, and `undefined` for any other item. */
    readonly callId: (item: Fields) => unknown
    readonly write: (exchange: Exchange, item: Fields) => Fields
  }
): Array<Fields> => {
  const calls = dealer(paired, ({ call }) => call.id)
  const foreign = reply.text.trim() === "" ? [] : [format.plain(reply.text)]
  const own = (reply.native?.format === format.name ? reply.native.items : foreign).flatMap((item) => {
    const id = format.callId(item)
    if (typeof id !== "string") return [item]
    const exchange = calls.take(id)
    return exchange === undefined ? [] : [format.write(exchange, item)]
  })
  return [...own, ...calls.rest().map((exchange) => format.write(exchange, {}))]
}
