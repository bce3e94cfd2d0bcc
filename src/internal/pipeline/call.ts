/** One call on its way through the pipeline. */
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as FiberId from "effect/FiberId"
import type { Event } from "../contract/Batch.ts"
import type { Answer, Media, Outcome, Pending, Repair } from "../contract/index.ts"
import { Control, type Place, type Surroundings } from "../control/index.ts"
import { wasBegun } from "./record.ts"
import type { Session } from "./session.ts"

type Detail<E = Event> = E extends unknown ? Omit<E, "index" | "callId" | "toolName"> : never

const none: ReadonlyArray<never> = Object.freeze([])

export class CallState extends Control {
  /** Set when it begins its way through the pipeline. */
  here!: Surroundings
  /** Whether any of the tool's handler or middleware has run. */
  started = false
  /** If set, whoever opened the call gives up its place. */
  keepsPlace = false
  repairs: ReadonlyArray<Repair> = none
  media: ReadonlyArray<Media> = none
  /** The whole JSON of the result or of the declared failure, for a route that does not cut it. */
  json: string | undefined
  /** What the model reads of a success in place of `json`, if an adapter has a better text. */
  shown: string | undefined
  outcome: Outcome | undefined
  /** The JSON that was decoded, after any repair. */
  arguments: unknown
  /** Set if the approver replaced the arguments. */
  edited = false
  /** What was handed in for an external tool. */
  answer: Answer | undefined
  /** Set by the handler of a script that paused. */
  suspended: ReadonlyArray<Pending> | undefined
  /** Its outcome is from before the run paused. */
  replayed = false
  /** Called with the outcome, before the session looks at what is left to do. */
  onEnd: ((outcome: Outcome) => void) | undefined
  private arrived = false
  private resting = false
  private ended: Deferred.Deferred<Outcome> | undefined

  constructor(
    readonly session: Session,
    public place: Place,
    readonly callId: string,
    readonly toolName: string,
    readonly idempotencyKey: string
  ) {
    super(session.settings.cleanupMillis)
  }

  /** A promise that outlives its call may still report; that is ignored, so `Ended` stays the last event. */
  emit(detail: Detail): void {
    if (this.session.listener === undefined || this.outcome !== undefined || this.replayed) return
    if (detail._tag === "Ended" && detail.outcome._tag === "Interrupted" && this.session.goesOnLater) return
    this.session.listener({ ...detail, index: this.place.index, callId: this.callId, toolName: this.toolName })
  }

  end(outcome: Outcome): void {
    this.emit({ _tag: "Ended", outcome })
    this.outcome = outcome
    // Before the place is given up, or a queued call would start in the gap.
    if (outcome._tag === "Failure" && this.session.settings.failFast) this.session.stop()
    if (!this.keepsPlace) this.leave()
    this.onEnd?.(outcome)
    this.arrive()
    this.rest(true)
    if (this.ended !== undefined) Deferred.unsafeDone(this.ended, Effect.succeed(outcome))
  }

  /** Its position in a run that can pause. */
  get key(): string {
    return `${this.session.key}.${this.place.index}`
  }

  /** It began before a pause or a crash, so it may have had effects, and it is too late to deny it. */
  get begunEarlier(): boolean {
    return this.session.record !== undefined && wasBegun(this.session.record, this.key)
  }

  /** Says that the call has asked for approval, or will not. */
  arrive(): void {
    if (this.arrived) return
    this.arrived = true
    this.session.approvals.arrive()
  }

  /** A resting call can do nothing until another acts. */
  rest(resting: boolean): void {
    if (this.resting === resting) return
    this.resting = resting
    this.session.activity(resting ? -1 : 1)
  }

  /** Waits for the call's turn in the queue, or until it is stopped. */
  turn(): Effect.Effect<void> {
    this.arrive()
    if (this.stopped) return Effect.void
    let wake: (() => void) | undefined
    this.session.queue.request(this.place, () => (this.rest(false), wake?.()))
    if (this.place.state !== "waiting") return Effect.void
    this.rest(true)
    return this.until((done) => (this.place.state === "waiting" ? (wake = done) : done()))
  }

  /** Waits until the session pauses, or the call is stopped. */
  park(pending: ReadonlyArray<Pending>): Effect.Effect<void> {
    const parked = this.until(() => {
      this.session.parked.set(this, pending)
      for (const request of pending) this.session.record?.recovery?.publish(request)
      this.session.queue.suspend(this.place)
      this.rest(true)
    })
    return Effect.map(parked, () => void this.session.parked.delete(this))
  }

  /** Takes a new place at the back, after it has stepped aside. */
  rejoin(keys: ReadonlyArray<string>): void {
    const { queue } = this.session
    this.place = queue.enter({ exclusive: this.place.exclusive, locks: keys.length > 0 })
    queue.declare(this.place, keys)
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
