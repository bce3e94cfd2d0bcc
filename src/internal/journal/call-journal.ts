/** The pipeline's `CallJournal`, over a run's record: stores each outcome, and gives it back in place of a second run. */
import * as Effect from "effect/Effect"
import { formatPath, quote, sameJson } from "../base/index.ts"
import type { CallJournal, Recalled, Recalling, Settled, StoredAnswer, TapeJournal, TapePart } from "../call/index.ts"
import type { Approver, Pending } from "../contract/index.ts"
import type * as Tool from "../contract/Tool.ts"
import { definitionOf, formOf } from "../tools/index.ts"
import {
  answerKey,
  begun,
  claims,
  clearedForms,
  clearedNames,
  forms,
  outcomes,
  requestKey,
  tapeKey,
  wasBegun
} from "./kinds.ts"
import { type Losses, lossesIn } from "./losses.ts"
import type { RunRecord } from "./record.ts"
import { restore, toStored } from "./stored-outcome.ts"

/** A logger that throws must not cost the call its outcome. */
const warnOfLoss = ({ outcome }: Settled, { instance }: Losses): Effect.Effect<unknown> => {
  if (instance === undefined || outcome._tag !== "Success") return Effect.void
  const place = instance.path.length === 0 ? "" : ` at ${formatPath(instance.path)}`
  const warning =
    `The result of ${quote(outcome.toolName)} holds an instance of ${instance.className}${place}, which a replay ` +
    "gives back as plain data. To keep it, give the tool an `output` schema that encodes it."
  return Effect.exit(Effect.logWarning(warning))
}

class RecordedCall implements CallJournal {
  readonly canAsk = true

  constructor(
    private readonly record: RunRecord,
    readonly position: string,
    readonly idempotencyKey: string | undefined
  ) {}

  child(index: number): CallJournal {
    const { position, record } = this
    return new RecordedCall(record, `${position}.${index}`, `${record.nonce}-${position}-${index}`)
  }

  get tape(): TapeJournal {
    const { position, record } = this
    const read = (): Array<TapePart> => {
      const parts: Array<TapePart> = []
      for (;;) {
        const part = record.entries.get(tapeKey(position, parts.length))
        if (part === undefined) return parts
        parts.push(part)
      }
    }
    return {
      read,
      append: (number, part) => record.put(tapeKey(position, number), part),
      writesAhead: record.recovery !== undefined,
      isHeldUp: () => record.recovery?.draining === true,
      diverge: record.diverge
    }
  }

  recall(call: Recalling): Recalled {
    const { tool, toolName } = call
    const { diverge, entries, recovery } = this.record
    const stored = entries.get(outcomes.key(this.position))
    if (stored === undefined) {
      if (tool !== undefined) recovery?.pin(tool)
      return entries.has(claims.key(this.position)) && tool?.idempotent !== true ? { _tag: "Lost" } : { _tag: "New" }
    }
    const wasNotFound = stored._tag === "Failure" && stored.error._tag === "ToolNotFound"
    // A deployment may add any tool while a durable run is open.
    const standsAnyway = wasNotFound && recovery !== undefined
    if (!standsAnyway && (stored.toolName !== toolName || wasNotFound !== (tool === undefined))) {
      diverge(`The tool ${quote(stored.toolName)} was added, removed or renamed since the run paused.`)
      return { _tag: "Again" }
    }
    if (!standsAnyway && (tool === undefined || definitionOf(tool).transient)) return { _tag: "Again" }
    const request = { id: call.callId, arguments: call.arguments }
    const restored = restore(stored, { tool, request, available: [], entries, position: this.position })
    return {
      _tag: "Stored",
      settled: Effect.map(restored, (outcome) => ({ outcome, json: stored.json, ran: false, status: "replayed" }))
    }
  }

  wasBegun(): boolean {
    return wasBegun(this.record.entries, this.position)
  }

  claim(): Effect.Effect<boolean> {
    return this.record.recovery?.claim(this.position) ?? Effect.succeed(true)
  }

  remember(settling: Effect.Effect<Settled>, tool: Tool.Any | undefined): Effect.Effect<Settled> {
    return Effect.tap(settling, (settled) => {
      if (this.goesOnLater(settled, tool)) return Effect.void
      const losses = lossesIn(settled.written)
      const stored = this.record.put(outcomes.key(this.position), toStored(settled, tool, losses))
      return Effect.zipRight(stored, warnOfLoss(settled, losses))
    })
  }

  /** Only for those who read the journal: a replay finds the repeat again. */
  rememberRepeat(first: CallJournal): Effect.Effect<void> {
    const stored = this.record.entries.get(outcomes.key(first.position))
    return stored === undefined ? Effect.void : this.record.put(outcomes.key(this.position), stored)
  }

  ask(requests: ReadonlyArray<Pending>, hasBegun: boolean): Effect.Effect<void> {
    const { put, recovery } = this.record
    return Effect.map(hasBegun ? put(begun.key(this.position), true) : Effect.void, () => {
      for (const request of requests) recovery?.publish(request)
    })
  }

  approval(): "not asked" | "asked" | "out" {
    if (!this.record.entries.has(requestKey({ _tag: "Approval", id: this.position }))) return "not asked"
    return this.record.recovery === undefined ? "asked" : "out"
  }

  answerTo(request: Pending): StoredAnswer | undefined {
    const { diverge, entries } = this.record
    const asked = entries.get(requestKey(request))
    if (asked === undefined) return undefined
    const sameArguments = sameJson(asked.arguments, JSON.parse(JSON.stringify(request.arguments)))
    if (asked.toolName === request.toolName && sameArguments) return entries.get(answerKey(request))
    diverge(`The call to ${quote(request.toolName)} is not the one that was asked about.`)
    return undefined
  }

  rememberApproval(request: Pending, approval: Approver.Approve): Effect.Effect<void> {
    const { put } = this.record
    return Effect.zipRight(
      put(requestKey(request), request),
      put(answerKey(request), { _tag: "Approve", arguments: approval.arguments })
    )
  }

  rememberAsked(tool: Tool.Any): Effect.Effect<void> {
    return this.record.put(forms.key(this.position), formOf(tool))
  }

  clear(tool: Tool.Any): Effect.Effect<void> {
    return this.record.put(clearedForms.key(formOf(tool)), true)
  }

  isCleared(tool: Tool.Any): boolean {
    const { entries } = this.record
    return entries.has(clearedForms.key(formOf(tool))) || entries.has(clearedNames.key(tool.name))
  }

  isAbandoned(): boolean {
    return this.record.recovery?.abandoned === true
  }

  onFault(stop: () => void): () => void {
    return this.record.faults.subscribe(stop)
  }

  /** Whether the call must go through the pipeline again when the run does, so that its outcome is not to be stored. */
  private goesOnLater({ outcome, ran, status }: Settled, tool: Tool.Any | undefined): boolean {
    if (status === "paused") return true
    // What a divergence stopped goes on later too, if nothing is lost by that: a script only replays.
    const isScript = tool !== undefined && definitionOf(tool).nested !== undefined
    if (this.record.faults.current?.reason === "ToolsChanged" && (!ran || isScript)) return true
    // A request that is out with somebody stays open, since its answer can still come.
    return outcome._tag === "Interrupted" && !ran && (this.approval() !== "not asked" || this.wasBegun())
  }
}

/** The journal of step number `step`, whose children are its calls. */
export const journalOfStep = (record: RunRecord, step: number): CallJournal =>
  new RecordedCall(record, String(step), undefined)
