/** For code that is not written in Effect. A promise here rejects only for a bug, bad options or a bad reply. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import * as Layer from "effect/Layer"
import * as Runtime from "effect/Runtime"
import * as Stream from "effect/Stream"
import type * as Agent from "../agent/Agent.ts"
import type { Transcript } from "../agent/failures.ts"
import { loopOf } from "../agent/internal/entry.ts"
import type { LoopOptions } from "../agent/internal/loop.ts"
import type { Model } from "../agent/Model.ts"
import { Approver } from "../Approver.ts"
import type * as Batch from "../Batch.ts"
import { runSession } from "../internal/batch.ts"
import { Session } from "../internal/session.ts"
import { settingsOf } from "../internal/settings.ts"
import { isFault } from "../internal/supervise.ts"
import { guarded } from "../internal/telemetry.ts"
import type * as Tool from "../Tool.ts"
import type { ToolCall } from "../ToolCall.ts"
import type * as Toolkit from "../Toolkit.ts"
import type { Reply } from "../wire/Reply.ts"

/** Answers one request. If it rejects, the call is denied. `signal` aborts once nobody waits for the answer. */
export type Approve = (
  request: Approver.Request,
  signal: AbortSignal
) => Approver.Decision | PromiseLike<Approver.Decision>

interface Hosting {
  /** Stops the work. The promise still resolves, once the finalizers have run. */
  readonly signal?: AbortSignal | undefined
  readonly approve?: Approve | undefined
  /** The tools' services. It is built for this call, and released after it. */
  readonly layer?: Layer.Layer<never, unknown> | undefined
}

/** `approve` and `layer` are required if the toolkit needs them. */
export type Needs<K extends Toolkit.Toolkit, R = Exclude<Toolkit.Services<K>, Approver>> = Hosting &
  (Approver extends Toolkit.Services<K> ? { readonly approve: Approve } : unknown) &
  ([R] extends [never] ? unknown : { readonly layer: Layer.Layer<R, unknown> })

export interface SettleOptions<K extends Toolkit.Toolkit> extends Batch.Options {
  /** Sees each event as it happens. If it throws, that is logged. */
  readonly onEvent?: ((event: Batch.Event<Toolkit.Outcome<K>>) => void) | undefined
}

/** A run that ended in one of the agent's failures. */
export interface Failed<out E> extends Transcript {
  readonly _tag: "Failed"
  readonly error: E
}

/** A run that its `signal` stopped. */
export interface Interrupted extends Transcript {
  readonly _tag: "Interrupted"
}

const hosted = <A, E>(
  work: Effect.Effect<A, E>,
  { approve, layer = Layer.empty }: Hosting
): Effect.Effect<A, unknown> => {
  const approver = approve && Approver.each((request) => Effect.promise(async (signal) => approve(request, signal)))
  return Effect.provide(work, Layer.merge(layer, approver ?? Layer.empty))
}

/** `Effect.runPromise` would reject with a wrapper that has lost the error's class. */
const finish = async <A>(work: Effect.Effect<A, unknown>): Promise<A> => {
  const exit = await Effect.runPromiseExit(work)
  if (Exit.isSuccess(exit)) return exit.value
  throw Cause.squash(exit.cause)
}

const whileListening = <A>(signal: AbortSignal | undefined, stop: () => void, wait: () => Promise<A>): Promise<A> => {
  if (signal?.aborted === true) stop()
  signal?.addEventListener("abort", stop)
  return wait().finally(() => signal?.removeEventListener("abort", stop))
}

/** `Batch.settle`: one outcome per call, in call order, also after an abort. */
export const settle: <K extends Toolkit.Toolkit>(
  toolkit: K,
  calls: Iterable<ToolCall>,
  ...options: object extends Needs<K> ? [options?: SettleOptions<K> & Needs<K>] : [options: SettleOptions<K> & Needs<K>]
) => Promise<ReadonlyArray<Toolkit.Outcome<K>>> = (async (
  toolkit: Toolkit.Toolkit,
  calls: Iterable<ToolCall>,
  options: Batch.Options & Hosting & { readonly onEvent?: (event: Batch.Event) => void } = {}
) => {
  const { onEvent, signal } = options
  const session = new Session(settingsOf(options), { listener: onEvent && guarded(Runtime.defaultRuntime, onEvent) })
  const work = hosted(Effect.uninterruptible(Effect.suspend(() => runSession(session, toolkit, calls))), options)
  return (
    await whileListening(
      signal,
      () => session.stop(),
      () => finish(work)
    )
  ).outcomes
}) as never // The pipeline erases the types of tools.

/** `Agent.run`. However the run ends, the result has a conversation that can be sent again. */
export const runAgent: <
  K extends Toolkit.Toolkit,
  O extends Tool.AnySchema | undefined = undefined,
  Stop extends Agent.StopTag<K> = never
>(
  options: Omit<Agent.Options<K, O, Stop>, "beforeStep" | "onExit"> &
    Agent.Input &
    Needs<NoInfer<K>> & {
      /** Such as `OpenAiCompatible.layer({ ... })`. */
      readonly model: Layer.Layer<Model, unknown>
    }
) => Promise<Agent.Done<Tool.TypeOf<O, undefined>> | Failed<Agent.Failure<K, Stop>> | Interrupted> = (async (
  options: LoopOptions & Agent.Input & Hosting & { readonly model: Layer.Layer<Model, unknown> }
) => {
  const loop = loopOf(options)
  const ended = Effect.catchAll(loop.run(), (error) => Effect.succeed({ _tag: "Failed", error, ...loop.transcript }))
  const fiber = Effect.runFork(
    Effect.zipRight(Effect.yieldNow(), hosted(Effect.provide(ended, options.model), options))
  )
  const exit = await whileListening(
    options.signal,
    () => fiber.unsafeInterruptAsFork(fiber.id()),
    () => Effect.runPromise(Fiber.await(fiber))
  )
  return Exit.isFailure(exit) && !isFault(exit.cause) ? { _tag: "Interrupted", ...loop.transcript } : finish(exit)
}) as never // As in `settle`.

/** The part of a wire format that `parse` uses. */
interface Format {
  readonly parse: (body: unknown) => Effect.Effect<Reply, unknown>
  readonly parseStream: (events: Stream.Stream<unknown, unknown>) => Effect.Effect<Reply, unknown>
}

/**
 * Reads a response body, or an SDK's stream of events, with one of the formats of `/wire`. It rejects with
 * `InvalidReply`, `ProviderError` or what the stream threw.
 */
export const parse = (format: Format, body: unknown): Promise<Reply> =>
  finish(
    Symbol.asyncIterator in Object(body)
      ? format.parseStream(Stream.fromAsyncIterable(Object(body), (thrown) => thrown))
      : format.parse(body)
  )
