/** The calls that share one queue, one set of options and one stream of events: a batch, or a lone direct call. */
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as FiberId from "effect/FiberId"
import * as FiberRef from "effect/FiberRef"
import { globalValue } from "effect/GlobalValue"
import type { Event } from "../Batch.ts"
import type { Media, Outcome, Repair } from "../Outcome.ts"
import type * as Tool from "../Tool.ts"
import { definitionOf } from "./definition.ts"
import { randomId } from "./names.ts"
import { CallQueue, type Place } from "./schedule.ts"
import type { Settings } from "./settings.ts"
import { Control } from "./supervise.ts"

type Detail<E = Event> = E extends unknown ? Omit<E, "index" | "callId" | "toolName"> : never

const none: ReadonlyArray<never> = Object.freeze([])

/** One call on its way through the pipeline. */
export class CallState extends Control {
  /** Whether any of the tool's handler or middleware has run. */
  started = false
  /** If set, whoever opened the call gives up its place. */
  keepsPlace = false
  repairs: ReadonlyArray<Repair> = none
  media: ReadonlyArray<Media> = none
  /** The whole JSON of the result or of the declared failure, for a route that does not cut it. */
  json: string | undefined
  outcome: Outcome | undefined
  private ended: Deferred.Deferred<Outcome> | undefined

  constructor(
    readonly session: Session,
    readonly place: Place,
    readonly callId: string,
    readonly toolName: string,
    readonly idempotencyKey: string
  ) {
    super(session.settings.cleanupMillis)
  }

  /** A promise that outlives its call may still report; that is ignored, so `Ended` stays the last event. */
  emit(detail: Detail): void {
    if (this.outcome !== undefined) return
    this.session.listener?.({ ...detail, index: this.place.index, callId: this.callId, toolName: this.toolName })
  }

  end(outcome: Outcome): void {
    this.emit({ _tag: "Ended", outcome })
    this.outcome = outcome
    // Before the place is given up, or a queued call would start in the gap.
    if (outcome._tag === "Failure" && this.session.settings.failFast) this.session.stop()
    if (!this.keepsPlace) this.leave()
    if (this.ended !== undefined) Deferred.unsafeDone(this.ended, Effect.succeed(outcome))
  }

  leave(): void {
    if (this.place.state !== "left") this.session.queue.leave(this.place)
  }

  get await(): Effect.Effect<Outcome> {
    return Effect.suspend(() => {
      if (this.outcome !== undefined) return Effect.succeed(this.outcome)
      return Deferred.await((this.ended ??= Deferred.unsafeMake(FiberId.none)))
    })
  }
}

export class Session {
  readonly queue: CallQueue
  /** In call order. */
  readonly calls: Array<CallState> = []
  private readonly key = randomId(12)
  private stopped = false

  constructor(
    readonly settings: Settings,
    readonly listener?: (event: Event) => void
  ) {
    this.queue = new CallQueue(settings.concurrency)
  }

  /** Gives a call its place in call order. Without a `tool`, the call will not run and holds nothing back. */
  open(tool: Tool.Any | undefined, callId: string, toolName: string, idempotencyKey?: string): CallState {
    const definition = tool === undefined ? undefined : definitionOf(tool)
    const place = this.queue.enter({
      exclusive: definition?.exclusive === true,
      locks: definition !== undefined && definition.locks.length > 0
    })
    if (tool === undefined) this.queue.leave(place)
    const call = new CallState(this, place, callId, toolName, idempotencyKey ?? `${this.key}-${place.index}`)
    if (this.stopped) call.stop()
    this.calls.push(call)
    return call
  }

  /** Stops every call, also those that are opened later. */
  stop(): void {
    if (this.stopped) return
    this.stopped = true
    for (const call of this.calls) call.stop()
  }

  get outcomes(): Array<Outcome> {
    return this.calls.flatMap((call) => call.outcome ?? [])
  }
}

/** The session of the enclosing `Batch.all`, which `Tool.call` joins. It is unset inside a handler. */
export const currentSession: FiberRef.FiberRef<Session | undefined> = globalValue("effect-toolcall/session", () =>
  FiberRef.unsafeMake<Session | undefined>(undefined)
)
