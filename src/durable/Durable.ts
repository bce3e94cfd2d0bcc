/** Batches and agent runs that survive a crash, in one SQLite file or on PostgreSQL. */
import * as Context from "effect/Context"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type * as Redacted from "effect/Redacted"
import type * as Agent from "../agent/Agent.ts"
import type { RepeatedFailure, RunStopped, Transcript } from "../agent/failures.ts"
import { withPeers } from "../internal/base/index.ts"
import type * as Batch from "../internal/contract/Batch.ts"
import type { Approver, ToolCall, ToolOutcomeUnknown } from "../internal/contract/index.ts"
import type * as Outcomes from "../internal/contract/Outcome.ts"
import type * as Tool from "../internal/contract/Tool.ts"
import type * as Toolkit from "../internal/contract/Toolkit.ts"
import type { Model } from "../model/Model.ts"
import type {
  AnswerRefused,
  RunCancelled,
  RunConflict,
  RunDied,
  RunNotFound,
  StoreError,
  ToolsChanged
} from "./failures.ts"
import { defineAgent, defineBatch } from "./internal/job.ts"
import { isPostgres } from "./internal/location.ts"
import type { Operations } from "./internal/operations.ts"

// The store erases the types of jobs, so some signatures below are joined to their implementations by a cast.

/** A kind of run. Runners find it by its name, since code cannot be stored. */
export interface Job<out Input = unknown, out A = unknown, out E = unknown, out O = unknown, out R = unknown> {
  readonly name: string
  /** Holds the types for the compiler. It has no value. */
  readonly "~types": {
    readonly input: Input
    readonly result: A
    readonly error: E
    readonly outcome: O
    readonly services: R
  }
}

/** An outcome of a durable call to a toolkit. */
export type Outcome<K extends Toolkit.Toolkit> = Toolkit.Outcome<K> | Outcomes.Failure<ToolOutcomeUnknown>

/** The options that `agent` and `batch` share. */
export interface JobOptions<Event> {
  /** By then, an approval is denied and an external call is unknown. Default: it waits for good. */
  readonly approvalTimeout?: Duration.DurationInput | undefined
  /** Sees each event in the process that runs the step. Events are not stored, and a crash can repeat some. */
  readonly onEvent?: ((event: Event, runId: string) => void) | undefined
}

type Needs<K extends Toolkit.Toolkit> = Exclude<Toolkit.Services<K>, Approver>
type Unknown = ToolOutcomeUnknown["_tag"]

/** `Agent.run` as a job. `stopOn` can also name `ToolOutcomeUnknown`. Throws a `TypeError` for options that cannot work. */
export const agent: <
  K extends Toolkit.Toolkit,
  O extends Tool.AnySchema | undefined = undefined,
  Stop extends Agent.StopTag<K> | Unknown = never,
  R = never
>(
  name: string,
  options: Omit<Agent.Options<K, O, Stop, never, R>, "onEvent" | "onExit"> & JobOptions<Agent.Event>
) => Job<
  Agent.Input,
  Agent.Done<Tool.TypeOf<O, undefined>, Outcome<K>>,
  | Agent.Failure<K, Exclude<Stop, Unknown>>
  | RepeatedFailure<ToolOutcomeUnknown>
  | (Unknown extends Stop ? RunStopped<ToolOutcomeUnknown> : never)
  | RunCancelled
  | RunDied,
  Outcome<K>,
  Model | Needs<K> | R
> = defineAgent as never

/** `Batch.settle` as a job. A cancelled run gives its outcomes too. Throws a `TypeError` for options that cannot work. */
export const batch: <K extends Toolkit.Toolkit, R = never>(
  name: string,
  toolkit: K,
  options?: Batch.Options<R> & JobOptions<Batch.Event>
) => Job<Iterable<ToolCall>, ReadonlyArray<Outcome<K>>, never, Outcome<K>, Needs<K> | R> = defineBatch as never

/** An open store, which `layer` gives. */
export class Store extends Context.Tag("effect-toolcall/Durable/Store")<Store, { readonly "~operations": unknown }>() {}

/** Options for `layer`. */
export interface Options<J extends Job = Job> {
  /** The path of an SQLite file, or a `postgres://` URL. */
  readonly store: string | Redacted.Redacted
  /** What this process runs. With none it only starts, reads and answers runs, and can share a file with a runner. */
  readonly jobs?: ReadonlyArray<J> | undefined
  /** If false, a file or a database that is not yet a store is refused. Default: true. */
  readonly create?: boolean | undefined
  /** On PostgreSQL, how long a runner is silent before its runs are taken over. Default: 20 seconds. */
  readonly takeoverAfter?: Duration.DurationInput | undefined
  /** How long calls with effects get to finish when a runner stops or hands a run over. Default: 15 seconds. */
  readonly shutdownTimeout?: Duration.DurationInput | undefined
}

/** Opens the store, makes its tables if need be, and goes on with every unfinished run of `jobs`. */
export const layer = <J extends Job = never>(
  options: Options<J>
): Layer.Layer<Store, StoreError, J["~types"]["services"]> =>
  Layer.scoped(
    Store,
    withPeers(
      "Durable",
      `@effect/workflow@0.19 @effect/cluster@0.60 @effect/sql@0.52 @effect/experimental@0.61 ${isPostgres(options) ? "@effect/sql-pg@0.53" : "@effect/sql-libsql@0.42"}`,
      () => import("./internal/open.ts")
    ).pipe(
      Effect.flatMap(({ open }) => open(options)),
      Effect.map((operations) => ({ "~operations": operations }))
    )
  )

/** `Blocked` is a run whose tools have changed. The last three have ended. */
export type Status = "Running" | "Paused" | "Blocked" | "Done" | "Failed" | "Cancelled"

/** A run, without its messages. */
export interface Summary {
  readonly runId: string
  readonly job: string
  readonly status: Status
  /** Why it is blocked, or failed. */
  readonly reason: string | undefined
  readonly createdAt: Date
  /** When its status last changed. */
  readonly updatedAt: Date
}

/** An approval or an external result that a run waits for. */
export type Pending = Agent.Pending & { readonly runId: string; readonly expiresAt: Date | undefined }

/** Names a request. Pass the whole `Pending` that was shown, and the answer holds only for that call. */
export type RequestRef = Pick<Pending, "runId" | "id"> & Partial<Pick<Pending, "toolName" | "arguments">>

/** A run as it stands. In its `messages`, calls that have not ended read as interrupted. A batch is one step. */
export interface Run extends Summary, Omit<Transcript, "outcomes"> {
  readonly pending: ReadonlyArray<Pending>
}

const using =
  <Name extends keyof Operations>(name: Name) =>
  (...args: Array<unknown>): never =>
    Effect.flatMap(Store, (store): Effect.Effect<unknown> => Object(store["~operations"])[name](...args)) as never

/**
 * Stores a run and returns; a runner of `job` does the work. The same id with the same input is the same run. An id
 * has 1 to 200 characters, none of them a control character.
 */
export const start: <J extends Job>(
  job: J,
  runId: string,
  input: J["~types"]["input"]
) => Effect.Effect<void, RunConflict | StoreError, Store> = using("start")

/** Waits for a run's end, through any pause, and gives its result. Interrupting the wait does not stop the run. */
const await_: <J extends Job>(
  job: J,
  runId: string
) => Effect.Effect<J["~types"]["result"], J["~types"]["error"] | RunNotFound | ToolsChanged | StoreError, Store> =
  using("await")
export { await_ as await }

/** The outcomes of the toolkit's calls that have ended, in call order. Declared failures have their own classes. */
export const outcomes: <J extends Job>(
  job: J,
  runId: string
) => Effect.Effect<ReadonlyArray<J["~types"]["outcome"]>, RunNotFound | ToolsChanged | StoreError, Store> =
  using("outcomes")

/** Reads a run. It needs no job, so it works whatever has become of the tools. */
export const status: (runId: string) => Effect.Effect<Run, RunNotFound | StoreError, Store> = using("status")

/** `status`, once the run has paused, is blocked or has ended. */
export const untilIdle: (runId: string) => Effect.Effect<Run, RunNotFound | StoreError, Store> = using("untilIdle")

/** Which runs `list` gives. */
export interface Filter {
  readonly job?: string | undefined
  readonly status?: Status | undefined
  /** Default: 100. */
  readonly limit?: number | undefined
}

/** The newest runs first. */
export const list: (filter?: Filter) => Effect.Effect<ReadonlyArray<Summary>, StoreError, Store> = using("list")

/** What all runs wait for, the oldest run first. */
export const pending: Effect.Effect<ReadonlyArray<Pending>, StoreError, Store> = using("pending")()

/** Answers a request, and the run goes on. The first answer stands. An external tool's result is checked against `job`, or else this process's own. */
export const answer: (
  request: RequestRef,
  answer: Agent.Answer,
  job?: Job
) => Effect.Effect<void, AnswerRefused | RunNotFound | StoreError, Store> = using("answer")

/** Stops a run and its calls. It returns at once; `untilIdle` waits for them. A run that has ended stays as it is. */
export const cancel: (runId: string) => Effect.Effect<void, RunNotFound | StoreError, Store> = using("cancel")

/** Deletes the runs that have ended and match, and gives their number. Their ids can then start new runs. */
export const remove: (
  which: { readonly runId: string } | { readonly olderThan: Duration.DurationInput }
) => Effect.Effect<number, StoreError, Store> = using("remove")
