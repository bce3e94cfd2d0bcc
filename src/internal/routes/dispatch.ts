/** Enters a model's calls into a session, in call order, so that a repeat of a call runs once. */
import type * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { parseArguments } from "../arguments/index.ts"
import { canonical } from "../base/index.ts"
import type { Outcome, ToolCall } from "../contract/index.ts"
import type * as Tool from "../contract/Tool.ts"
import type { Toolkit } from "../contract/Toolkit.ts"
import type { Surroundings } from "../control/index.ts"
import { type CallState, runCall, runRepeat, runUnknown, type Session } from "../pipeline/index.ts"
import { definitionOf, lookUp, lookUpIgnoringCase, notFound } from "../tools/index.ts"

/** Calls can come straight from a body that nobody checked. Even a malformed one gets its outcome. */
export const normalise = (given: Partial<Record<keyof ToolCall, unknown>> | null | undefined): ToolCall => ({
  id: typeof given?.id === "string" || typeof given?.id === "number" ? String(given.id) : "",
  name: typeof given?.name === "string" ? given.name : "",
  arguments: given?.arguments,
  cutOff: given?.cutOff === true
})

export interface Entered {
  readonly call: CallState
  /** Takes the call as far as it can go at once, and gives the rest of its way. That must run uninterruptibly. */
  readonly start: (here: Surroundings) => Effect.Effect<Outcome>
  /** It can wait for something other than a slot. */
  readonly mayIdle: boolean
}

/** `firstOf` gives the earlier call that this one repeats, if there is one. */
export const enter = (
  session: Session,
  toolkit: Toolkit,
  request: ToolCall,
  firstOf?: (tool: Tool.Any) => CallState | undefined
): Entered => {
  const exact = lookUp(toolkit, request.name)
  const tool = exact ?? (session.settings.repair ? lookUpIgnoringCase(toolkit, request.name) : undefined)
  if (tool === undefined) {
    const call = session.open(undefined, request.id, request.name)
    return {
      call,
      mayIdle: false,
      start: (here) => runUnknown(call, here, request, () => notFound(toolkit, request.name, request.id))
    }
  }
  const first = firstOf?.(tool)
  const call = session.open(first === undefined ? tool : undefined, request.id, tool.name)
  if (exact === undefined) call.repairs = [{ path: [], kind: "name-case" }]
  if (first !== undefined) return { call, mayIdle: true, start: () => runRepeat(call, first) }
  const { exclusive, gates, locks } = definitionOf(tool)
  return {
    call,
    mayIdle: exclusive || gates.length + locks.length > 0,
    start: (here) => runCall(call, here, tool, request)
  }
}

export const dispatch = (session: Session, toolkit: Toolkit, given: Iterable<ToolCall>): Array<Entered> => {
  const requests = Array.from(given, normalise)
  const uses = new Map<string, number>()
  for (const { id } of requests) uses.set(id, (uses.get(id) ?? 0) + 1)
  const firsts = new Map<string, number>()
  const firstOf =
    (request: ToolCall) =>
    (tool: Tool.Any): CallState | undefined => {
      // Arguments are compared as values, so spacing and the order of keys do not make a repeat run twice.
      const parsed = Either.getOrUndefined(parseArguments(request, session.settings))
      if (parsed === undefined) return undefined
      const identity = canonical([request.id, tool.name, parsed.value])
      if (!firsts.has(identity)) firsts.set(identity, session.calls.length)
      return session.calls[firsts.get(identity)!]
    }
  return requests.map((request) =>
    enter(session, toolkit, request, uses.get(request.id) === 1 ? undefined : firstOf(request))
  )
}
