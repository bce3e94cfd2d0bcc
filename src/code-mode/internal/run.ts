/** Runs a script on a worker, and its calls through the pipeline. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import type * as Fiber from "effect/Fiber"
import * as FiberId from "effect/FiberId"
import * as FiberRef from "effect/FiberRef"
import { globalValue } from "effect/GlobalValue"
import * as Runtime from "effect/Runtime"
import * as RuntimeFlags from "effect/RuntimeFlags"
import type { Event } from "../../Batch.ts"
import { definitionOf } from "../../internal/definition.ts"
import { enter } from "../../internal/dispatch.ts"
import { lookUp } from "../../internal/lookup.ts"
import { randomId } from "../../internal/names.ts"
import { Session } from "../../internal/session.ts"
import { exceedsBytes, oneLine } from "../../internal/text.ts"
import type { Outcome } from "../../Outcome.ts"
import type { Toolkit } from "../../Toolkit.ts"
import type { Options, Result } from "../CodeMode.ts"
import { Sandbox } from "../Sandbox.ts"
import { answerOf } from "./answers.ts"
import { conclude, type Ending, type ScriptFailure } from "./conclude.ts"
import { maxNesting, type Pool } from "./pool.ts"
import type { Runner } from "./runner.ts"
import { type ScriptSettings, scriptSettingsOf } from "./settings.ts"

/** How many scripts enclose this fiber. */
const nesting = globalValue("effect-toolcall/scriptNesting", () => FiberRef.unsafeMake(0))

/** The start of each call's arguments, so that a model can be told which call an outcome belongs to. */
export const argumentsOf: WeakMap<Outcome, string> = new WeakMap()

class Run {
  readonly logs: Array<string> = []
  readonly session: Session
  /** Set once the script has ended. The deadline can pass later, while its last calls finish. */
  ending: Ending | undefined
  private readonly prefix = `script_${randomId(4)}`

  constructor(
    private readonly toolkit: Toolkit,
    private readonly settings: ScriptSettings,
    private readonly runtime: Runtime.Runtime<never>,
    onEvent: Options["onEvent"]
  ) {
    const listener = (event: Event): void => {
      try {
        onEvent?.(event)
      } catch (error) {
        Runtime.runFork(runtime, Effect.logError("The `onEvent` of a script threw.", Cause.die(error)))
      }
    }
    this.session = new Session(settings.calls, onEvent && listener)
  }

  execute(runner: Runner, source: string): Effect.Effect<void> {
    return Effect.clockWith((clock) => {
      let timer: Fiber.RuntimeFiber<void> | undefined
      const script = Effect.async<void>((resume) => {
        const now = (): number => clock.unsafeCurrentTimeMillis()
        const names = this.toolkit.tools.map(({ name }) => name)
        runner.start(
          { type: "start", source, names, seed: randomId(16), now: now(), limits: this.settings.limits },
          (report) => {
            if (report.type === "log") return void this.logs.push(report.line)
            if (report.type === "call") return this.call(runner, report.name, report.json, now)
            this.ending ??= report.type === "end" ? report.verdict : { kind: "died", cause: report.cause }
            if (report.type === "died" || report.verdict.kind === "limit") this.session.stop()
            else for (const id of report.losers) this.session.calls[id]?.stop()
            // One call's failure does not disturb the others, so they finish even though the script has thrown.
            resume(this.drained)
          }
        )
        const deadline = Effect.map(Effect.sleep(this.settings.timeout), () => {
          this.ending ??= { kind: "limit", limit: "timeout" }
          this.session.stop()
          resume(Effect.void)
        })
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

  private call(runner: Runner, name: string, json: string | undefined, now: () => number): void {
    const id = this.session.calls.length
    const { call, run } = enter(this.session, this.toolkit, { id: `${this.prefix}_${id + 1}`, name, arguments: json })
    const answered = Effect.map(run, (outcome) => {
      argumentsOf.set(outcome, oneLine(json ?? "", 120))
      if (call.stopped) return
      const tool = lookUp(this.toolkit, outcome.toolName)
      runner.send({
        type: "answer",
        id,
        now: now(),
        ...answerOf(outcome, call.json, tool !== undefined && definitionOf(tool).exposeErrors)
      })
      call.json = undefined
    })
    Runtime.runFork(this.runtime, answered)
  }
}

export const runScript = (
  toolkit: Toolkit,
  source: string,
  options?: Options
): Effect.Effect<Result, ScriptFailure, Sandbox> =>
  Effect.gen(function* () {
    const settings = scriptSettingsOf(options)
    const pool = (yield* Sandbox)["~pool"] as Pool // The service's public type hides it.
    const depth = yield* FiberRef.get(nesting)
    const run = new Run(
      toolkit,
      settings,
      Runtime.disableRuntimeFlag(
        Runtime.setFiberRef(yield* Effect.runtime<never>(), nesting, depth + 1),
        RuntimeFlags.Interruption
      ),
      options?.onEvent
    )
    if (exceedsBytes(source, settings.maxSourceBytes)) run.ending = { kind: "limit", limit: "maxSourceBytes" }
    else if (depth >= maxNesting) run.ending = { kind: "limit", limit: "nesting" }
    else
      yield* Effect.ensuring(
        pool.use(depth, (runner) => run.execute(runner, source)),
        run.drained
      )
    return yield* conclude(run.ending!, { logs: run.logs, outcomes: run.session.outcomes }, source, settings)
  })
