/** Enters a model's calls into a session, in call order, so that a repeat of a call runs once. */
import type * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import type { Outcome } from "../Outcome.ts"
import type * as Tool from "../Tool.ts"
import type { ToolCall } from "../ToolCall.ts"
import type { Toolkit } from "../Toolkit.ts"
import { canonical } from "./json.ts"
import { lookUp, lookUpIgnoringCase, notFound } from "./lookup.ts"
import { parseArguments } from "./parse.ts"
import { runCall, runRepeat, runUnknown } from "./pipeline.ts"
import type { CallState } from "./call.ts"
import type { Session } from "./session.ts"

/** Calls can come straight from a body that nobody checked. Even a malformed one gets its outcome. */
export const normalise = (given: Partial<Record<keyof ToolCall, unknown>> | null | undefined): ToolCall => ({
  id: typeof given?.id === "string" || typeof given?.id === "number" ? String(given.id) : "",
  name: typeof given?.name === "string" ? given.name : "",
  arguments: given?.arguments,
  cutOff: given?.cutOff === true
})

export interface Entered {
  readonly call: CallState
  readonly run: Effect.Effect<Outcome>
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
    return { call, run: runUnknown(call, request, () => notFound(toolkit, request.name, request.id)) }
  }
  const first = firstOf?.(tool)
  const call = session.open(first === undefined ? tool : undefined, request.id, tool.name)
  if (exact === undefined) call.repairs = [{ path: [], kind: "name-case" }]
  return { call, run: first === undefined ? runCall(call, tool, request) : runRepeat(call, first) }
}

export const dispatch = (
  session: Session,
  toolkit: Toolkit,
  given: Iterable<ToolCall>
): Array<Effect.Effect<Outcome>> => {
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
  return requests.map(
    (request) => enter(session, toolkit, request, uses.get(request.id) === 1 ? undefined : firstOf(request)).run
  )
}
