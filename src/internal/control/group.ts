/** Calls that are asked about together, stop together and pause together: a batch, or the calls of one script. */
import type { Pending } from "../contract/index.ts"
import { Approvals } from "./approvals.ts"
import { Holds } from "./holds.ts"
import { CallQueue, type Needs } from "./queue.ts"
import { type Shared, Ticket } from "./ticket.ts"

export interface GroupOptions {
  /** For a queue that other groups share. */
  readonly queue?: CallQueue | undefined
  /** A call that waits for approval goes to the back of the queue, so that one client's silence holds up no other. */
  readonly stepAside?: boolean | undefined
  readonly onPause?: (() => void) | undefined
}

export class Group {
  private readonly shared: Shared
  private readonly tickets: Array<Ticket> = []
  private stopped = false
  private pausedFor: ReadonlyArray<Pending> = []

  constructor(
    concurrency: number,
    private readonly options: GroupOptions
  ) {
    this.shared = {
      queue: options.queue ?? new CallQueue(concurrency),
      stepAside: options.stepAside ?? false,
      approvals: new Approvals(),
      activity: new Holds(() => this.pauseIfParked()),
      parked: new Map(),
      hasPaused: () => this.pausedFor.length > 0
    }
  }

  /** What the group waits for, in call order. Empty unless it has paused. */
  get pending(): ReadonlyArray<Pending> {
    return this.pausedFor
  }

  /** Gives a call its place in call order. A call without `needs` will not run, and holds no other back. */
  join(needs: Needs | undefined): Ticket {
    const ticket = new Ticket(this.tickets.length, this.shared.queue.enter(needs), this.shared)
    if (this.stopped) ticket.stopSwitch.stop()
    this.tickets.push(ticket)
    return ticket
  }

  /** Stops every call, also those that join later. */
  stop(): void {
    if (this.stopped) return
    this.stopped = true
    for (const ticket of this.tickets) ticket.stopSwitch.stop()
  }

  stopCall(index: number): void {
    this.tickets[index]?.stopSwitch.stop()
  }

  /** Says whether more calls may be on their way. While they are, the group neither pauses nor asks the approver. */
  expectMore(expected: boolean): void {
    for (const holds of [this.shared.approvals.gathering, this.shared.activity]) {
      if (expected) holds.hold(this)
      else holds.release(this)
    }
  }

  /** For how long, up to `now`, some call has waited for the approver. */
  waitedForApprover(now: number): number {
    return this.shared.approvals.waited(now)
  }

  /** Nothing can get on by itself any more. So if a call is parked, only an answer from outside will help. */
  private pauseIfParked(): void {
    const { parked } = this.shared
    if (this.stopped || parked.size === 0) return
    this.pausedFor = this.tickets.flatMap((ticket) => (ticket.stopped ? [] : (parked.get(ticket) ?? [])))
    if (this.pausedFor.length === 0) return
    this.stop()
    this.options.onPause?.()
  }
}
