/** A job with its types erased: how its input is stored, and how one attempt at it runs. */
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import type * as Agent from "../../agent/Agent.ts"
import { Loop, loopOf, type LoopOptions, type LoopRecord } from "../../agent/internal/index.ts"
import { formatIssues, guarded, millis, quote, toJson } from "../../internal/base/index.ts"
import type * as Batch from "../../internal/contract/Batch.ts"
import type { ToolCall } from "../../internal/contract/index.ts"
import type { Toolkit } from "../../internal/contract/Toolkit.ts"
import { Session, settingsOf } from "../../internal/pipeline/index.ts"
import { normalise, runShielded } from "../../internal/routes/index.ts"
import type { Message } from "../../wire/Message.ts"
import type { Job, JobOptions } from "../Durable.ts"
import { type Ending, endingOf } from "./ending.ts"

export type Input = { readonly messages: ReadonlyArray<Message> } | { readonly calls: ReadonlyArray<ToolCall> }

export interface Definition {
  readonly name: string
  readonly toolkit: Toolkit
  /** With the tools that the agent adds. */
  readonly offered: Toolkit
  readonly approvalMillis: number
  /** Throws for an input that cannot be run. */
  readonly inputOf: (given: never) => Input
  /** Gives `undefined` if the run paused, or its record has a fault. */
  readonly attempt: (input: Input, record: LoopRecord) => Effect.Effect<Ending | undefined>
}

export const definitionOf = (job: Job): Definition => job as unknown as Definition // The public type hides the rest.

const common = (name: string, { approvalTimeout }: JobOptions<never>): Pick<Definition, "name" | "approvalMillis"> => {
  // The engine writes it into SQL as it is.
  if (typeof name !== "string" || !/^[\w.-]{1,40}$/.test(name))
    throw new TypeError(`A job's name has 1 to 40 of a-z, A-Z, 0-9, "_", "." and "-", unlike ${quote(String(name))}.`)
  return { name, approvalMillis: millis("approvalTimeout", approvalTimeout ?? Infinity) }
}

export const inputText = ({ inputOf }: Definition, given: unknown): string =>
  Either.getOrThrowWith(
    toJson(inputOf(given as never)), // The job's type has checked it.
    (issue) => new TypeError(`The input of a run must be JSON: ${formatIssues([issue]).join()}.`)
  )!

export const defineAgent = (
  name: string,
  options: Omit<LoopOptions, "onEvent"> & JobOptions<Agent.Event>
): Definition => {
  const { onEvent, ...rest } = options
  return {
    ...common(name, options),
    toolkit: options.toolkit,
    offered: new Loop(rest, []).offer.all,
    inputOf: ({ messages, prompt }: Agent.Input) => ({
      messages: loopOf({ ...rest, messages: messages ?? [], prompt }).transcript.messages
    }),
    attempt: (input, record) => {
      const loop = new Loop(
        { ...rest, onEvent: onEvent && ((event) => onEvent(event, record.runId)) },
        Object(input).messages
      )
      const run = loop.run(record) as Effect.Effect<Agent.Done<unknown> | Agent.Paused, unknown> // The layer's type asks for the model.
      return Effect.map(Effect.either(run), (ended) => endingOf(ended, loop))
    }
  }
}

/** A batch is stored as an agent's first step is. */
export const batchKey = "1"

export const defineBatch = (
  name: string,
  toolkit: Toolkit,
  options: Batch.Options & JobOptions<Batch.Event> = {}
): Definition => {
  const [settings, { onEvent }] = [settingsOf(options), options]
  return {
    ...common(name, options),
    toolkit,
    offered: toolkit,
    inputOf: (calls: Iterable<ToolCall>) => ({ calls: Array.from(calls, normalise) }),
    attempt: (input, record) =>
      Effect.uninterruptibleMask((restore) =>
        Effect.flatMap(Effect.runtime<never>(), (runtime) => {
          const listener = onEvent && guarded(runtime, (event: Batch.Event) => onEvent(event, record.runId))
          const session = new Session(settings, { listener, record, key: batchKey })
          record.onFault = () => session.stop()
          const run = runShielded(session, toolkit, Object(input).calls, restore)
          return Effect.map(run, () => (session.paused === undefined ? { _tag: "Settled" } : undefined))
        })
      )
  }
}
