/** Lets a test see every handler that runs under an effect, also those of nested calls, which no middleware reaches. */
import * as FiberRef from "effect/FiberRef"
import { globalValue } from "effect/GlobalValue"
import type * as Tool from "../contract/Tool.ts"
import type { Work } from "../tools/index.ts"

export interface Probed {
  readonly tool: Tool.Any
  readonly input: unknown
  readonly idempotencyKey: string
  /** Whether the call has its own place in a journal. */
  readonly isJournaled: boolean
}

/** Wraps each attempt, inside all middleware. */
export type Probe = (handler: Work, call: Probed) => Work

export const currentProbe: FiberRef.FiberRef<Probe | undefined> = globalValue("effect-toolcall/probe", () =>
  FiberRef.unsafeMake<Probe | undefined>(undefined)
)
