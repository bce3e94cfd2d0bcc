/** One script on one worker: passes its calls to the pipeline, and their outcomes back. */
import * as Effect from "effect/Effect"
import { constVoid } from "effect/Function"
import * as Runtime from "effect/Runtime"
import { shorten } from "../../internal/base/index.ts"
import type { Settled, TapeJournal } from "../../internal/call/index.ts"
import type { Outcome } from "../../internal/contract/index.ts"
import type { Toolkit } from "../../internal/contract/Toolkit.ts"
import { setAlarm } from "../../internal/control/index.ts"
import type { OpenCalls } from "../../internal/routes/index.ts"
import { definitionOf, everyTool, lookUp } from "../../internal/tools/index.ts"
import { answerOf } from "./answers.ts"
import type { Ending } from "./conclude.ts"
import type { Report, Runner } from "./runner.ts"
import type { ScriptSettings } from "./settings.ts"
import { Tape } from "./tape.ts"

/** The start of each call's arguments, so that a model can be told which call an outcome belongs to. */
export const argumentsOf: WeakMap<Outcome, string> = new WeakMap()

export interface Setting {
  readonly toolkit: Toolkit
  readonly settings: ScriptSettings
  readonly calls: OpenCalls
  /** Opens once there is nothing more to wait for from the worker. */
  readonly over: Effect.Latch
  readonly journal: TapeJournal | undefined
}

export class Script {
  readonly logs: Array<string> = []
  /** Set once the script has ended. The deadline can pass later, while its last calls finish. */
  ending: Ending | undefined
  readonly tape: Tape
  /** Whether a call can wait for an answer from outside. Only then does the host follow when the script is idle. */
  private readonly mayWait: boolean
  /** Messages that the worker has not finished with. Until it has, more calls can come. */
  private unfinishedMessages = 0
  private callCount = 0
  /** Whether the worker has reported the script's end. */
  private reported = false
  private cancelAlarm: () => void = constVoid

  constructor(
    private readonly setting: Setting,
    private readonly runner: Runner
  ) {
    this.mayWait = everyTool(setting.toolkit)
      .map(definitionOf)
      .some(({ external, gates }) => external || gates.length > 0)
    this.tape = new Tape(setting.journal, this.now(), (answer) => {
      this.countMessages(1)
      runner.send(answer)
    })
  }

  run(source: string): Effect.Effect<void> {
    const { calls, over, settings, toolkit } = this.setting
    const names = toolkit.tools.map(({ name }) => name)
    const script = Effect.gen(this, function* () {
      this.countMessages(1)
      const start = { source, names, ...this.tape.start, limits: settings.limits, reportIdle: this.mayWait }
      this.runner.start({ type: "start", ...start }, (report) => this.hear(report))
      this.keepDeadline(this.now())
      yield* over.await
      // One call's failure does not disturb the others, so they finish even though the script has thrown.
      if (this.reported) yield* calls.drained
    })
    const stop = Effect.sync(() => {
      calls.stop()
      this.cancelAlarm()
    })
    return Effect.ensuring(script, stop)
  }

  private now(): number {
    return this.setting.calls.surroundings.clock.unsafeCurrentTimeMillis()
  }

  private keepDeadline(began: number): void {
    const { calls, journal, settings } = this.setting
    // The script is held up through no fault of its own, and starts its time anew on the next runner.
    if (journal?.isHeldUp() === true) return
    const now = this.now()
    // Time spent waiting for the approver is given back.
    const left = settings.timeout - (now - began - calls.waitedForApprover(now))
    if (left > 0) {
      this.cancelAlarm = setAlarm(calls.surroundings, left, () => this.keepDeadline(began))
      return
    }
    this.ending ??= { kind: "limit", limit: "timeout" }
    this.halt()
  }

  private hear(report: Report): void {
    switch (report.type) {
      case "log":
        this.logs.push(report.line)
        return
      case "call":
        return this.tape.call(report.name, report.json) ? this.call(report.name, report.json) : this.halt()
      case "idle":
        return this.unfinishedMessages > 1 || this.tape.canGoOn() ? this.countMessages(-1) : this.halt()
      default:
        return this.end(report)
    }
  }

  private call(name: string, json: string | undefined): void {
    const { calls, toolkit } = this.setting
    const id = this.callCount
    this.callCount += 1
    const answer = (settled: Settled, stopped: boolean): void => {
      argumentsOf.set(settled.outcome, shorten(json ?? "", 120))
      if (stopped) return
      const tool = lookUp(toolkit, settled.outcome.toolName)
      const exposeErrors = tool !== undefined && definitionOf(tool).exposeErrors
      this.tape.answer({
        type: "answer",
        id,
        now: this.now(),
        ...answerOf(settled.outcome, settled.json, exposeErrors)
      })
    }
    // After a crash the script must come to the same calls, so all that led to one is stored before it runs.
    this.writeAhead()
    calls.start(toolkit, { id: `script_${this.tape.start.seed.slice(0, 8)}_${id + 1}`, name, arguments: json }, answer)
  }

  private end(report: Extract<Report, { type: "end" | "died" }>): void {
    const { calls, over } = this.setting
    if (calls.pending().length > 0) return
    this.ending ??= report.type === "end" ? report.verdict : { kind: "died", cause: report.cause }
    // The losers of a race are about to get outcomes, which must not win it on a replay.
    this.writeAhead()
    const wasCut = report.type === "died" || report.verdict.kind === "limit" || report.verdict.kind === "cancelled"
    if (wasCut || !this.tape.canEnd()) calls.stop()
    else for (const id of report.losers) calls.stopCall(id)
    this.tape.close()
    this.reported = true
    over.unsafeOpen()
    this.countMessages(-this.unfinishedMessages)
  }

  private halt(): void {
    this.setting.calls.stop()
    this.setting.over.unsafeOpen()
  }

  /** While the worker is busy, the calls neither pause nor send their requests to the approver. */
  private countMessages(change: number): void {
    if (!this.mayWait) return
    this.unfinishedMessages += change
    this.setting.calls.expectMore(this.unfinishedMessages > 0)
  }

  private writeAhead(): void {
    const { calls, journal } = this.setting
    if (journal?.writesAhead === true) Runtime.runFork(calls.surroundings.runtime, this.tape.save())
  }
}
