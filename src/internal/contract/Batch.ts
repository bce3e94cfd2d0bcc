/** The options and events of a batch. */
import type * as Cause from "effect/Cause"
import type * as Duration from "effect/Duration"
import type * as Effect from "effect/Effect"
import type * as Stream from "effect/Stream"
import type { Outcome } from "./Outcome.ts"

/** A value out of range is a defect that names the option. `R` is what `offload` needs. */
export interface Options<out R = never> {
  /** How many calls run at once; the rest queue. With 1 they run in call order. Default: 64. */
  readonly concurrency?: number | "unbounded" | undefined
  /** Interrupts the other calls at the first failure. They are still reported. Default: false. */
  readonly failFast?: boolean | undefined
  /** Mends arguments that have only one possible meaning. Default: true. */
  readonly repair?: boolean | undefined
  /** The largest arguments accepted, as JSON in UTF-8. Default: 4 MiB. */
  readonly maxArgumentBytes?: number | undefined
  /** The deepest nesting of arguments accepted, at most 1,000. Default: 128. */
  readonly maxArgumentDepth?: number | undefined
  /** A longer `text` keeps its head and tail around a marker. Default: 100,000. */
  readonly maxResultChars?: number | undefined
  /**
   * Stores a `text` that is too long, and gives a path or an id for the marker to show. If it fails, that is logged
   * and the text is cut all the same.
   */
  readonly offload?:
    | ((
        text: string,
        call: { readonly toolName: string; readonly callId: string; readonly idempotencyKey: string }
      ) => Effect.Effect<string, unknown, R>)
    | undefined
  /** How long to wait for an interrupted handler's finalizers before it is left behind. Default: 30 seconds. */
  readonly cleanupTimeout?: Duration.DurationInput | undefined
  /** Puts arguments and results on each call's span. Default: false. */
  readonly traceContent?: boolean | undefined
}

interface OfCall {
  /** The call's position in the batch. Unlike `callId`, it is unique. */
  readonly index: number
  readonly callId: string
  readonly toolName: string
}

/** The call left the queue and its deadline began. A call that never runs has no such event. */
export interface Started extends OfCall {
  readonly _tag: "Started"
}

/** The handler called `progress`. */
export interface Progress extends OfCall {
  readonly _tag: "Progress"
  readonly update: unknown
}

/** The handler is starting again. */
export interface Retrying extends OfCall {
  readonly _tag: "Retrying"
  /** The attempt that starts now, so 2 or more. */
  readonly attempt: number
  /** What ended the attempt before. */
  readonly cause: Cause.Cause<unknown>
}

/** The last event of a call. Every call has exactly one. */
export interface Ended<out O = Outcome> extends OfCall {
  readonly _tag: "Ended"
  readonly outcome: O
}

/** Something that happened to one call. */
export type Event<O = Outcome> = Started | Progress | Retrying | Ended<O>

/** A running batch. */
export interface Handle<out O = Outcome> {
  /**
   * Every event from the batch's start, for any number of readers. Tools never wait for a reader: one that falls
   * behind misses all but the last 256 `Progress` and `Retrying` events of a call.
   */
  readonly events: Stream.Stream<Event<O>>
  /** Waits for all calls to end. Interrupting the wait does not stop them. */
  readonly await: Effect.Effect<ReadonlyArray<O>>
  /** Stops the calls that have not ended, waits for their finalizers, and gives every outcome. */
  readonly interrupt: Effect.Effect<ReadonlyArray<O>>
  /** Stops the calls that have this id, and waits for them to end. The others go on. */
  readonly interruptCall: (id: string) => Effect.Effect<void>
}
