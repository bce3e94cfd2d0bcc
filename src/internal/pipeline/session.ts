/** The calls that share one queue, one set of options and one stream of events: a batch, or a lone direct call. */
import { randomId } from "../base/index.ts"
import type { Event } from "../contract/Batch.ts"
import type { Outcome, Pending } from "../contract/index.ts"
import type * as Tool from "../contract/Tool.ts"
import { Approvals, CallQueue } from "../control/index.ts"
import { definitionOf } from "../tools/index.ts"
import { CallState } from "./call.ts"
import type { RunRecord } from "./record.ts"
import type { Settings } from "./settings.ts"

export interface SessionOptions {
  readonly listener?: ((event: Event) => void) | undefined
  /** With a `record`, the session is the part `key` of a run that can pause. */
  readonly record?: RunRecord | undefined
  readonly key?: string | undefined
  /** A queue that other sessions share. */
  readonly queue?: CallQueue | undefined
  /** A call that waits for approval goes to the back of the queue, so one client's silence holds up no other. */
  readonly stepAside?: boolean | undefined
}

export class Session {
  readonly listener: SessionOptions["listener"]
  readonly record: RunRecord | undefined
  readonly key: string
  readonly stepAside: boolean
  readonly queue: CallQueue
  /** In call order. */
  readonly calls: Array<CallState> = []
  readonly approvals = new Approvals()
  readonly parked = new Map<CallState, ReadonlyArray<Pending>>()
  /** What the session waits for, once nothing else in it could go on and it has stopped. */
  paused: ReadonlyArray<Pending> | undefined
  onPause: (() => void) | undefined
  private readonly nonce: string
  private active = 0
  private stopped = false

  constructor(
    readonly settings: Settings,
    { key = "", listener, queue, record, stepAside = false }: SessionOptions = {}
  ) {
    this.key = key
    this.stepAside = stepAside
    this.listener = listener
    this.record = record
    this.queue = queue ?? new CallQueue(settings.concurrency)
    this.nonce = record === undefined ? randomId(12) : `${record.nonce}-${key}`
  }

  /** Counts what can still make progress. When nothing can and a call is parked, the session pauses. */
  activity(change: number): void {
    this.active += change
    if (this.active > 0 || this.parked.size === 0 || this.stopped) return
    const waiting = this.calls.flatMap((call) => (call.stopped ? [] : (this.parked.get(call) ?? [])))
    if (waiting.length === 0) return
    this.paused = waiting
    this.stop()
    this.onPause?.()
  }

  /** Gives a call its place in call order. Without a `tool`, the call will not run and holds nothing back. */
  open(tool: Tool.Any | undefined, callId: string, toolName: string, idempotencyKey?: string): CallState {
    const definition = tool === undefined ? undefined : definitionOf(tool)
    const place = this.queue.enter({
      exclusive: definition?.exclusive === true,
      locks: definition !== undefined && definition.locks.length > 0
    })
    if (tool === undefined) this.queue.leave(place)
    const call = new CallState(this, place, callId, toolName, idempotencyKey ?? `${this.nonce}-${place.index}`)
    if (this.stopped) call.stop()
    this.calls.push(call)
    this.active++
    this.approvals.expect()
    return call
  }

  /** Stops every call, also those that are opened later. */
  stop(): void {
    if (this.stopped) return
    this.stopped = true
    for (const call of this.calls) call.stop()
  }

  /** A call that a pause or a shutdown interrupts has not ended. */
  get goesOnLater(): boolean {
    return this.paused !== undefined || this.record?.recovery?.abandoned === true
  }

  get outcomes(): Array<Outcome> {
    return this.calls.map((call) => call.outcome).filter((outcome) => outcome !== undefined)
  }
}
