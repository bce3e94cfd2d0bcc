/** What the pipeline needs of a run that can pause. The agent implements it on a `Journal`. */
import type * as Effect from "effect/Effect"
import type { Approver } from "../Approver.ts"

interface Asked {
  /** Unique within the run, unlike `callId`. It is a position, and holds no secret. */
  readonly id: string
  readonly toolName: string
  readonly callId: string
  /** As JSON, after any repair. */
  readonly arguments: unknown
}

/** What a paused run waits for, as plain JSON. */
export type Pending =
  (Asked & { readonly _tag: "Approval"; readonly mandatory: boolean }) | (Asked & { readonly _tag: "External" })

/** An approval takes `Approve` or `Deny`. An external call takes its encoded `Result`, a declared `Failure`, or `Deny`. */
export type Answer =
  | Approver.Approve
  | Approver.Deny
  | { readonly _tag: "Result"; readonly value?: unknown }
  | { readonly _tag: "Failure"; readonly error: unknown }

export interface RunRecord {
  /** Random, and the same on every resume. */
  readonly nonce: string
  /** How many times the run was resumed before. */
  readonly epoch: number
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
