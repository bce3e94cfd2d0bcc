/** The option `parent` of `Tool.call`: ties a call to that of the handler which makes it. */
import * as Effect from "effect/Effect"
import { constVoid } from "effect/Function"
import { globalValue } from "effect/GlobalValue"
import * as Predicate from "effect/Predicate"
import { digestOf, quote } from "../base/index.ts"
import type { Media } from "../contract/index.ts"
import type * as Tool from "../contract/Tool.ts"

export type ParentCall = Tool.Call | Tool.PromiseCall

/** The compiler allows nothing else, but a mistake here would give two calls one key. */
export const requireParent = (tool: Tool.Any, parent: ParentCall): void => {
  if (Predicate.isString(parent?.idempotencyKey) && Predicate.isFunction(parent.attach)) return
  throw new TypeError(`The \`parent\` of a call to ${quote(tool.name)} must be the second argument of a handler.`)
}

/** What is known of the calls that one attempt of a parent has made. */
interface Children {
  /** How often each call was made. */
  readonly counts: Map<string, number>
  /** One for each call that has not ended. */
  readonly stops: Set<() => void>
}

/** An attempt is known by its `attach`, which a copy of its call has too. */
const childrenByAttempt = globalValue("effect-toolcall/children", () => new WeakMap<object, Children>())

const childrenOf = (parent: ParentCall): Children => {
  const known = childrenByAttempt.get(parent.attach)
  if (known !== undefined) return known
  const children: Children = { counts: new Map(), stops: new Set() }
  childrenByAttempt.set(parent.attach, children)
  // One listener for them all, since Node warns of a leak at the eleventh.
  if ("signal" in parent) parent.signal.addEventListener("abort", () => children.stops.forEach((stop) => stop()))
  return children
}

/**
 * The key of the parent's next call to `tool` with `input`. A resumed run must find the keys that it used before, so the
 * way in which it is derived must not change.
 */
export const nextKeyUnder = (parent: ParentCall, tool: Tool.Any, input: unknown): string => {
  const { counts } = childrenOf(parent)
  const identity = digestOf([parent.idempotencyKey, tool.name, input])
  const count = (counts.get(identity) ?? 0) + 1
  counts.set(identity, count)
  return `${identity}-${count}`
}

/** An Effect handler's `progress` and `attach` give effects. A Promise handler's act at once. */
const perform = (action: () => Effect.Effect<void> | void): Effect.Effect<void> =>
  Effect.suspend(() => action() ?? Effect.void)

export const reportTo = (parent: ParentCall, update: unknown): Effect.Effect<void> =>
  perform(() => parent.progress(update))

export const attachTo = (parent: ParentCall, media: ReadonlyArray<Media>): Effect.Effect<void> =>
  Effect.forEach(media, (attachment) => perform(() => parent.attach(attachment)), { discard: true })

/** No interrupt reaches through a Promise handler, so its signal stops the call. Gives a function that ends the tie. */
export const stopWith = (parent: ParentCall, stop: () => void): (() => void) => {
  if (!("signal" in parent)) return constVoid
  if (parent.signal.aborted) stop()
  const { stops } = childrenOf(parent)
  stops.add(stop)
  return () => stops.delete(stop)
}
