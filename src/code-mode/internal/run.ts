/** Runs a script on a worker, and its calls through the pipeline. */
import * as Effect from "effect/Effect"
import type * as Fiber from "effect/Fiber"
import * as FiberId from "effect/FiberId"
import * as FiberRef from "effect/FiberRef"
import { globalValue } from "effect/GlobalValue"
import * as Runtime from "effect/Runtime"
import * as RuntimeFlags from "effect/RuntimeFlags"
import { after, exceedsBytes, guarded, isDone, shorten } from "../../internal/base/index.ts"
import type { Outcome } from "../../internal/contract/index.ts"
import type { Toolkit } from "../../internal/contract/Toolkit.ts"
import { inSurroundings, type Surroundings } from "../../internal/control/index.ts"
import { type CallState, Session } from "../../internal/pipeline/index.ts"
import { enter } from "../../internal/routes/index.ts"
import { definitionOf, everyTool, lookUp } from "../../internal/tools/index.ts"
import type { Options, Result } from "../CodeMode.ts"
import { Sandbox } from "../Sandbox.ts"
import { answerOf } from "./answers.ts"
import { conclude, type Ending, type ScriptFailure } from "./conclude.ts"
import { maxNesting, type Pool } from "./pool.ts"
import type { Runner } from "./runner.ts"
import { type ScriptSettings, scriptSettingsOf } from "./settings.ts"
import { Tape } from "./tape.ts"

/** How many scripts enclose this fiber. */
const nesting = globalValue("effect-toolcall/scriptNesting", () => FiberRef.unsafeMake(0))

/** The start of each call's arguments, so that a model can be told which call an outcome belongs to. */
export const argumentsOf: WeakMap<Outcome, string> = new WeakMap()

class Run {
  readonly logs: Array<string> = []
  readonly session: Session
  /** Set once the script has ended. The deadline can pass later, while its last calls finish. */
  ending: Ending | undefined
  tape: Tape | undefined
  /** Whether a call can wait for an answer from outside. Only then does the host follow when the script is idle. */
  private readonly mayWait: boolean
  /** Messages that the worker has not finished with. Until it has, more calls can come. */
  private steps = 0
  /** For the pipeline, whose fibers are never interrupted. */
  private readonly runtime: Runtime.Runtime<never>

  constructor(
    private readonly toolkit: Toolkit,
    private readonly settings: ScriptSettings,
    private readonly here: Surroundings,
    onEvent: Options["onEvent"],
    private readonly outer: CallState | undefined
  ) {
    const runtime = (this.runtime = Runtime.disableRuntimeFlag(here.runtime, RuntimeFlags.Interruption))
    this.session = new Session(settings.calls, {
      listener: onEvent && guarded(runtime, onEvent),
      record: outer?.session.record,
      key: outer?.key
    })
    this.mayWait = everyTool(toolkit)
      .map(definitionOf)
      .some(({ external, gates }) => external || gates.length > 0)
  }

  execute(runner: Runner, source: string): Effect.Effect<void> {
    return Effect.clockWith((clock) => {
      let timer: Fiber.RuntimeFiber<void> | undefined
      const script = Effect.async<void>((resume) => {
        const now = (): number => clock.unsafeCurrentTimeMillis()
        const tape = (this.tape = new Tape(this.outer, now(), (answer) => (this.busy(1), runner.send(answer))))
        const halt = (): void => (this.session.stop(), resume(Effect.void))
        this.session.onPause = halt
        const names = this.toolkit.tools.map(({ name }) => name)
        this.busy(1)
        runner.start(
          { type: "start", source, names, ...tape.start, limits: this.settings.limits, reportIdle: this.mayWait },
          (report) => {
            if (report.type === "log") return void this.logs.push(report.line)
            if (report.type === "call")
              return tape.call(report.name, report.json) ? this.call(tape, report.name, report.json, now) : halt()
            if (report.type === "idle") return this.steps > 1 || tape.canGoOn() ? this.busy(-1) : halt()
            if (this.session.paused !== undefined) return
            this.ending ??= report.type === "end" ? report.verdict : { kind: "died", cause: report.cause }
            // The losers of a race are about to get outcomes, which must not win it on a replay.
            Runtime.runFork(this.runtime, this.writeAhead(tape))
            const cut = report.type === "died" || report.verdict.kind === "limit" || report.verdict.kind === "cancelled"
            if (cut || !tape.canEnd()) this.session.stop()
            else for (const id of report.losers) this.session.calls[id]?.stop()
            tape.close()
            // One call's failure does not disturb the others, so they finish even though the script has thrown.
            resume(this.drained)
            this.busy(-this.steps)
          }
        )
        const began = now()
        // Time spent waiting for the approver is given back.
        const untilDeadline: Effect.Effect<void> = Effect.suspend(() => {
          const left = this.settings.timeout - (now() - began - this.session.approvals.waited(now()))
          // The script is held up through no fault of its own, and starts its time anew on the next runner.
          if (this.session.record?.recovery?.draining === true) return Effect.never
          return left > 0 ? Effect.zipRight(Effect.sleep(left), untilDeadline) : Effect.void
        })
        const deadline = Effect.map(
          untilDeadline,
          () => ((this.ending ??= { kind: "limit", limit: "timeout" }), halt())
        )
        timer = Runtime.runFork(this.runtime, Effect.interruptible(deadline))
      })
      return Effect.ensuring(
        script,
        Effect.sync(() => (this.session.stop(), timer?.unsafeInterruptAsFork(FiberId.none)))
      )
    })
  }

  readonly drained: Effect.Effect<void> = Effect.suspend(() =>
    Effect.forEach(
      this.session.calls.filter((call) => call.outcome === undefined),
      (call) => call.await,
      { discard: true }
    )
  )

  /** While the worker is busy, the session neither pauses nor sends its requests to the approver. */
  private busy(change: number): void {
    if (!this.mayWait || change === 0) return
    const was = this.steps
    this.steps += change
    if (was === 0) this.session.approvals.expect()
    if (this.steps === 0) this.session.approvals.arrive()
    this.session.activity(change)
  }

  private call(tape: Tape, name: string, json: string | undefined, now: () => number): void {
    const id = this.session.calls.length
    const { call, start } = enter(this.session, this.toolkit, {
      id: `script_${tape.start.seed.slice(0, 8)}_${id + 1}`,
      name,
      arguments: json
    })
    call.onEnd = (outcome) => {
      argumentsOf.set(outcome, shorten(json ?? "", 120))
      if (call.stopped) return
      const tool = lookUp(this.toolkit, outcome.toolName)
      const exposeErrors = tool !== undefined && definitionOf(tool).exposeErrors
      tape.answer({ type: "answer", id, now: now(), ...answerOf(outcome, call.json, exposeErrors) })
      call.json = undefined
    }
    const rest = after(this.writeAhead(tape), () =>
      start({ ...this.here, arrivedNanos: this.here.clock.unsafeCurrentTimeNanos() })
    )
    if (!isDone(rest)) Runtime.runFork(this.runtime, rest)
  }

  /** After a crash the script must come to the same calls, so all that led to one is stored before it runs. */
  private writeAhead(tape: Tape): Effect.Effect<void> {
    return this.session.record?.recovery === undefined ? Effect.void : tape.save()
  }
}

/** `outer` is the call of the tool that runs this script. If it is part of a run that can pause, so is the script. */
export const runScript = (
  toolkit: Toolkit,
  source: string,
  options?: Options,
  outer?: CallState
): Effect.Effect<Result, ScriptFailure, Sandbox> =>
  Effect.gen(function* () {
    const settings = scriptSettingsOf(options)
    const pool = (yield* Sandbox)["~pool"] as Pool // The service's public type hides it.
    const depth = yield* FiberRef.get(nesting)
    const here = yield* Effect.locally(inSurroundings(Effect.succeed), nesting, depth + 1)
    const run = new Run(toolkit, settings, here, options?.onEvent, outer)
    if (exceedsBytes(source, settings.maxSourceBytes)) run.ending = { kind: "limit", limit: "maxSourceBytes" }
    else if (depth >= maxNesting) run.ending = { kind: "limit", limit: "nesting" }
    else
      yield* Effect.ensuring(
        pool.use(depth, (runner) => run.execute(runner, source)),
        run.drained
      )
    if (outer !== undefined && run.tape !== undefined && run.session.paused !== undefined) {
      yield* run.tape.save()
      outer.suspended = run.session.paused
      return yield* Effect.interrupt
    }
    return yield* conclude(
      run.ending ?? { kind: "cancelled" },
      { logs: run.logs, outcomes: run.session.outcomes },
      source,
      settings
    )
  })
