/** What the loop is given: its options, and for a run that can pause, its journal. */
import type * as Effect from "effect/Effect"
import type { CallJournal } from "../../internal/call/index.ts"
import type { Pending } from "../../internal/contract/index.ts"
import type { Toolkit } from "../../internal/contract/Toolkit.ts"
import type { Model } from "../../model/Model.ts"
import type { Transcript } from "../failures.ts"
import type { JournalError } from "../Journal.ts"
import type { Options, Schema } from "../types.ts"

/** The options of any run, with the types of its tools erased. */
export type LoopOptions = Options<Toolkit, Schema, unknown, unknown, unknown>

/** All that the model and the hook decided in one step. It is stored, so neither is asked again on a replay. */
export interface Turn {
  readonly reply: Model.Response
  readonly tools: ReadonlyArray<string>
  readonly toolChoice: Model.ToolChoice
}

/** All that the loop knows of storage. Steps count from 1. */
export interface RunJournal {
  readonly runId: string
  readonly recallTurn: (step: number) => Turn | undefined
  readonly rememberTurn: (step: number, turn: Turn) => Effect.Effect<void>
  /** `said` is what the loop itself told the model after the step. */
  readonly rememberSaid: (step: number, said: string) => Effect.Effect<void>
  readonly rememberPause: (pending: ReadonlyArray<Pending>) => Effect.Effect<void>
  readonly callsOf: (step: number) => CallJournal
  /** Fails if the run cannot go on. */
  readonly check: (transcript: () => Transcript) => Effect.Effect<void, JournalError>
}
