/** What a tool holds beyond its public fields. Types and services are erased here; the public signatures carry them. */
import type * as Effect from "effect/Effect"
import { pipeArguments } from "effect/Pipeable"
import * as Predicate from "effect/Predicate"
import type * as Tool from "../contract/Tool.ts"
import type { Toolkit } from "../contract/Toolkit.ts"
import type { CallState } from "../pipeline/index.ts"
import type { Codec } from "../schemas/index.ts"

export type Work = Effect.Effect<unknown, unknown>
export type Middleware = (next: Work, call: Tool.Invocation) => Work

/** A handler's view of its call, before it is dressed for Effects or for promises. */
export type Attempt = Omit<Tool.PromiseCall, "signal">

export interface Judgement {
  readonly verdict: "allow" | "ask" | "deny"
  readonly reason?: string | undefined
  readonly mandatory?: boolean
}

export interface Definition {
  /** The same object through every wrapper and rename. */
  readonly identity: object
  readonly gates: ReadonlyArray<(input: unknown) => Judgement>
  /** What a gate would ask about is denied. */
  readonly unattended: boolean
  /** Its result is handed in from outside. */
  readonly external: boolean
  /** It has no effect, and runs again when a run is replayed. */
  readonly transient: boolean
  /** The toolkit of a tool that runs scripts. Policies reach into it. */
  readonly nested: Toolkit | undefined
  readonly input: Codec
  readonly output: Codec | undefined
  /** Gives what the model gets in place of the encoded result, for a tool that shows it less than the host. */
  readonly view?: (value: unknown, call: CallState) => Effect.Effect<unknown>
  readonly failure: Codec | undefined
  readonly exposeErrors: boolean
  readonly exclusive: boolean
  readonly locks: ReadonlyArray<(input: unknown) => string | ReadonlyArray<string>>
  /** Innermost first. */
  readonly middleware: ReadonlyArray<Middleware>
  readonly handler: (input: unknown, attempt: Attempt, call: CallState, tool: Tool.Any) => Work
}

// Registered, so that a tool made by another copy of this package still runs.
const key = Symbol.for("effect-toolcall/Tool")

export const pipeable = {
  pipe(this: unknown): unknown {
    return pipeArguments(this, arguments)
  }
}

export const isTool = (value: unknown): value is Tool.Any => Predicate.hasProperty(value, key)

const notATool = (): never => {
  throw new TypeError("Expected a tool. In `pipe`, Tool.requireApproval and Tool.exclusive go without parentheses.")
}

export const definitionOf = (tool: Tool.Any): Definition => Object(tool)[key] ?? notATool()

export const build = <T extends Tool.Any>(fields: Omit<T, "pipe" | "~types">, definition: Definition): T =>
  Object.assign(Object.create(pipeable), fields, { [key]: definition })

export const revise = <T extends Tool.Any>(tool: T, changes: Partial<Definition>): T =>
  build<T>(tool, { ...definitionOf(tool), ...changes })

export const wrap = <T extends Tool.Any>(tool: T, middleware: Middleware): T =>
  revise(tool, { middleware: [...definitionOf(tool).middleware, middleware] })

export const rename = (tool: Tool.Any, name: string): Tool.Any => build({ ...tool, name }, definitionOf(tool))
