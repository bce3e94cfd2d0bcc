/** One attempt's view of a run's journal. Writes reach the store in order, and those that wait go together. */
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Runtime from "effect/Runtime"
import * as Schedule from "effect/Schedule"
import type { Fault, LoopRecord } from "../../agent/internal/index.ts"
import type { Pending } from "../../internal/contract/index.ts"
import type * as Tool from "../../internal/contract/Tool.ts"
import type { Control } from "../../internal/control/index.ts"
import { replay } from "../../internal/journal/index.ts"
import { claimKey, outcomeKey, type Recovery, type Replay, requestKey } from "../../internal/pipeline/index.ts"
import type { Entry, Journal, Row, Rows } from "./rows.ts"
import { pinKey } from "./signature.ts"

const [maxEntries, maxChars] = [500, 2 ** 24]

/** A result that is not written is lost, so a store that is away gets a minute to come back. */
const patiently = Schedule.exponential(50).pipe(Schedule.union(Schedule.spaced(1000)), Schedule.upTo("1 minute"))

export class DurableRecord implements LoopRecord, Recovery {
  readonly recovery: Recovery = this
  readonly replay: Replay = replay
  readonly runId: string
  readonly nonce: string
  fault: Fault | undefined
  onFault: (() => void) | undefined
  abandoned = false
  draining = false
  /** The outcome keys of the calls with effects that are in flight. */
  private readonly inFlight = new Set<string>()
  private readonly queue: Array<Entry> = []
  private readonly waiting = new Set<() => void>()
  private queued = 0
  private written = 0

  constructor(
    private readonly rows: Rows,
    private readonly row: Row,
    readonly entries: Journal,
    private readonly approvalMillis: number,
    private readonly runtime: Runtime.Runtime<never>,
    private readonly now: () => number
  ) {
    this.runId = row.id
    this.nonce = row.nonce
  }

  get diverged(): boolean {
    return this.fault?.reason === "ToolsChanged"
  }

  readonly get = (key: string): unknown => this.entries.get(key)

  readonly put = (key: string, value: unknown): Effect.Effect<void> =>
    Effect.suspend(() => (this.add(key, value), this.flush))

  readonly diverge = (message: string): void =>
    this.fail({ reason: "ToolsChanged", message: `${message} Bring back the tools as they were, or cancel the run.` })

  readonly pin = (tool: Tool.Any): void => this.add(pinKey(tool), true)

  readonly publish = (pending: Pending): void =>
    this.add(requestKey(pending), {
      ...pending,
      expiresAt: this.approvalMillis === Infinity ? undefined : Math.ceil(this.now() + this.approvalMillis)
    })

  readonly claim = (call: Control & { readonly key: string }): Effect.Effect<void> =>
    Effect.suspend(() => {
      if (this.draining) return call.until(() => {})
      this.inFlight.add(outcomeKey(call.key))
      return Effect.map(this.put(claimKey(call.key), true), () => void (this.fault !== undefined && call.stop()))
    })

  /** Waits until all that was added so far is stored, or never will be. */
  readonly flush: Effect.Effect<void> = Effect.suspend(() => {
    const target = this.queued
    return this.until(() => this.written >= target)
  })

  /** Waits for the calls with effects that are in flight. The run can then go on elsewhere with no outcome in doubt. */
  readonly drain: Effect.Effect<void> = Effect.suspend(
    () => ((this.draining = true), this.until(() => this.inFlight.size === 0))
  )

  private until(holds: () => boolean): Effect.Effect<void> {
    return Effect.async((resume) => {
      const check = (): void => {
        if (!holds() && this.fault?.reason !== "Store") return
        this.waiting.delete(check)
        resume(Effect.void)
      }
      this.waiting.add(check)
      check()
    })
  }

  private add(key: string, value: unknown): void {
    if (this.entries.has(key) || this.fault?.reason === "Store") return
    this.queue.push([key, JSON.stringify(value)])
    this.entries.set(key, value)
    if (this.queued++ === this.written) Runtime.runFork(this.runtime, this.write)
  }

  private readonly write: Effect.Effect<void> = Effect.gen(this, function* () {
    while (this.written < this.queued) {
      // Calls that end in the same moment then share a write.
      yield* Effect.yieldNow()
      let chars = 0
      const group = this.queue
        .slice(0, maxEntries)
        .filter(([, json], i) => (chars += json.length) <= maxChars || i === 0)
      const append = Effect.retry(Effect.sandbox(this.rows.append(this.row, group)), {
        schedule: patiently,
        while: () => !this.abandoned
      })
      const result = yield* Effect.either(append)
      if (Either.isLeft(result)) return this.fail({ reason: "Store", message: "The store failed.", cause: result.left })
      if (!result.right) return this.fail({ reason: "Store", message: "Another runner has taken the run over." })
      this.written += this.queue.splice(0, group.length).length
      for (const [key] of group) this.inFlight.delete(key)
      // First, since whoever is woken may add an entry, and must find this writer gone or going on.
      const done = this.written === this.queued
      this.waiting.forEach((check) => check())
      if (done) return
    }
  })

  private fail(fault: Fault): void {
    if (this.fault === undefined || fault.reason === "Store") this.fault = fault
    this.abandoned ||= fault.reason === "Store"
    this.onFault?.()
    this.waiting.forEach((check) => check())
  }
}
