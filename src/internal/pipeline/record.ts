/** What the pipeline needs of a run that can pause. The agent implements it on a `Journal`, and durable runs on SQL. */
import type * as Effect from "effect/Effect"
import type { Answer, Outcome, Pending } from "../contract/index.ts"
import type * as Tool from "../contract/Tool.ts"
import type { Control } from "../control/index.ts"
import type { CallState } from "./call.ts"

/** Stored as the answer to a request whose time has passed. */
export const expired = { _tag: "Deny", reason: "Nobody answered in time.", expired: true }

export interface Recovery {
  /** This process is giving the run up, so a call that it interrupts has not ended. */
  readonly abandoned: boolean
  /** It is about to, so calls with effects are held back. */
  readonly draining: boolean
  /** Notes the form of a tool that the run calls, so that a later change to it is seen. */
  readonly pin: (tool: Tool.Any) => void
  /** Stores `claimKey` before a call can have effects. If it cannot, the call is stopped. */
  readonly claim: (call: Control & { readonly key: string }) => Effect.Effect<void>
  /** Stores a request at once, so that it can be answered while other calls still run. */
  readonly publish: (pending: Pending) => void
}

/** How calls are stored and read back. It comes with the record, so a program that never pauses does not load it. */
export interface Replay {
  /** The outcome that the call had before, or the one that a crash leaves it with. */
  readonly recall: (call: CallState, tool: Tool.Any | undefined, given: unknown) => Effect.Effect<Outcome> | undefined
  readonly remember: (call: CallState, tool: Tool.Any | undefined, outcome: Outcome) => Effect.Effect<void>
  /** The answer that was handed in for this request. It binds to the very tool and arguments that were shown. */
  readonly answer: (call: CallState, pending: Pending) => Answer | undefined
  /** The outcome of a call whose result never came. */
  readonly unknown: (call: CallState) => Effect.Effect<Outcome>
}

export interface RunRecord {
  readonly replay: Replay
  /** Random, and the same on every resume. */
  readonly nonce: string
  /** Present if the run survives a crash. */
  readonly recovery?: Recovery
  readonly get: (key: string) => unknown
  /** The first value for a key stands. If the store fails, the run is stopped. */
  readonly put: (key: string, value: unknown) => Effect.Effect<void>
  /** Stops the run, because its replay does not match its journal. */
  readonly diverge: (message: string) => void
  readonly diverged: boolean
}

type Addressed = Pick<Pending, "_tag" | "id">

export const requestKey = (pending: Addressed): string => `request/${pending._tag}/${pending.id}`
export const answerKey = (pending: Addressed): string => `answer/${pending._tag}/${pending.id}`
export const outcomeKey = (id: string): string => `call/${id}`
/** Marks a call that paused after it began: a script, or a call that went to an external tool. */
export const begunKey = (id: string): string => `begun/${id}`
/** Marks a call that may have had effects. */
export const claimKey = (id: string): string => `claim/${id}`
/** Part number `part` of what a script observed. */
export const tapeKey = (id: string, part: number): string => `script/${id}/${part}`

export type Entries = Pick<RunRecord, "get">

export const wasBegun = (entries: Entries, id: string): boolean =>
  [begunKey(id), claimKey(id), tapeKey(id, 0)].some((key) => entries.get(key) !== undefined)

/** Whether the call, or a script around it, has its outcome. The id of a script's call starts with the script's own. */
export const hasEnded = (entries: Entries, id: string): boolean =>
  id.split(".").some((_, i, parts) => entries.get(outcomeKey(parts.slice(0, i + 1).join("."))) !== undefined)
