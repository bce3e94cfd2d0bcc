/** One attempt at a run, over its journal. Only the holder of the latest epoch may write. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { messageOf, quote, randomId } from "../../internal/base/index.ts"
import { replay } from "../../internal/journal/index.ts"
import type { Replay, RunRecord } from "../../internal/pipeline/index.ts"
import { noUsage } from "../../wire/internal/index.ts"
import type { Message } from "../../wire/Message.ts"
import { Journal, JournalError } from "../Journal.ts"

/** Raise it, and migrate, whenever the keys or the values of a journal change. */
const format = 1

export type Fault = Pick<JournalError, "reason" | "message" | "cause">

export const refuse = (fault: Fault): JournalError =>
  new JournalError({ ...fault, messages: [], outcomes: [], usage: noUsage })

const storeFault = (cause: Cause.Cause<unknown>): Fault => ({
  reason: "Store",
  message: `The journal failed: ${messageOf(Cause.squash(cause))}`,
  cause
})

const stored = <A>(effect: () => Effect.Effect<A, unknown>): Effect.Effect<A, JournalError> =>
  Effect.catchAllCause(Effect.suspend(effect), (cause) => Effect.fail(refuse(storeFault(cause))))

const Head = Schema.Struct({ nonce: Schema.String, messages: Schema.Array(Schema.Unknown) })

/** What the loop needs of a run that can pause. */
export interface LoopRecord extends RunRecord {
  readonly runId: string
  readonly fault: Fault | undefined
  onFault: (() => void) | undefined
}

export class JournalRecord implements LoopRecord {
  readonly replay: Replay = replay
  fault: Fault | undefined
  onFault: (() => void) | undefined

  private constructor(
    private readonly journal: Journal["Type"],
    readonly runId: string,
    private readonly entries: Map<string, unknown>,
    readonly nonce: string,
    private readonly epoch: number,
    readonly messages: ReadonlyArray<Message>
  ) {}

  static create(runId: string, messages: ReadonlyArray<Message>): Effect.Effect<JournalRecord, JournalError, Journal> {
    return Effect.gen(function* () {
      const journal = yield* Journal
      const nonce = randomId(12)
      // Writing the head claims epoch 0.
      if (yield* stored(() => journal.add(runId, "run", JSON.stringify({ format, nonce, messages })))) {
        return new JournalRecord(journal, runId, new Map(), nonce, 0, messages)
      }
      return yield* refuse({
        reason: "RunConflict",
        message: `The run ${quote(runId)} exists. Use Agent.resume, or another id.`
      })
    })
  }

  static open(runId: string): Effect.Effect<JournalRecord, JournalError, Journal> {
    return Effect.gen(function* () {
      const journal = yield* Journal
      const read = stored(() =>
        Effect.map(
          journal.read(runId),
          (rows) => new Map<string, unknown>(Array.from(rows, ([key, value]) => [key, JSON.parse(value)]))
        )
      )
      const seen = yield* read
      if (!seen.has("run"))
        return yield* refuse({ reason: "RunNotFound", message: `The journal has no run ${quote(runId)}.` })
      const version: unknown = Object(seen.get("run")).format
      if (version !== format) {
        return yield* refuse({
          reason: "NewerFormat",
          message: `The run has format ${String(version)}, and this version reads ${format}. Upgrade effect-toolcall.`
        })
      }
      const head = yield* stored(() => Schema.decodeUnknown(Head)(seen.get("run")))
      let epoch = 0
      while (seen.has(`end/${epoch}`)) epoch++
      if (epoch === 0 || !(yield* stored(() => journal.add(runId, `epoch/${epoch}`, "true")))) {
        return yield* refuse({
          reason: "Busy",
          message: `The run ${quote(runId)} is going on elsewhere, or its process died in the middle of it. Try again later.`
        })
      }
      // A read need not be a snapshot, so only one made as the owner is sure to be whole.
      const entries = yield* Effect.tapError(read, () => Effect.exit(journal.add(runId, `end/${epoch}`, "true")))
      return new JournalRecord(journal, runId, entries, head.nonce, epoch, head.messages as ReadonlyArray<Message>) // `mend` checks them.
    })
  }

  get diverged(): boolean {
    return this.fault?.reason === "ToolsChanged"
  }

  readonly get = (key: string): unknown => this.entries.get(key)

  readonly put = (key: string, value: unknown): Effect.Effect<void> =>
    Effect.suspend(() => {
      if (this.entries.has(key)) return Effect.void
      this.entries.set(key, value)
      return this.write(key, value)
    })

  readonly diverge = (message: string): void =>
    this.fail({ reason: "ToolsChanged", message: `${message} Resume it with the tools that it was started with.` })

  /** Lets another resume begin. After a failed write the journal may lack a finished call, so then none ever may. */
  readonly release: Effect.Effect<void> = Effect.suspend(() =>
    this.fault?.reason === "Store" ? Effect.void : this.write(`end/${this.epoch}`, true)
  )

  private write(key: string, value: unknown): Effect.Effect<void> {
    const added = Effect.suspend(() => this.journal.add(this.runId, key, JSON.stringify(value)))
    return Effect.catchAllCause(Effect.asVoid(added), (cause) => Effect.sync(() => this.fail(storeFault(cause))))
  }

  private fail(fault: Fault): void {
    if (this.fault === undefined || fault.reason === "Store") this.fault = fault
    this.onFault?.()
  }
}
