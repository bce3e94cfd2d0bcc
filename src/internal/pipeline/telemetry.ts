/** Spans, metrics and log lines. A broken tracer or logger never costs a call its outcome. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Exit from "effect/Exit"
import * as FiberId from "effect/FiberId"
import * as Metric from "effect/Metric"
import * as MetricBoundaries from "effect/MetricBoundaries"
import * as MetricKey from "effect/MetricKey"
import * as MetricLabel from "effect/MetricLabel"
import type * as Tracer from "effect/Tracer"
import { mapped, oneLine, shorten, snapshot } from "../base/index.ts"
import type { Outcome } from "../contract/index.ts"
import type * as Tool from "../contract/Tool.ts"
import { inSurroundings } from "../control/index.ts"
import type { CallState } from "./call.ts"

const quietly = Effect.catchAllCause(() => Effect.void)

export const logCause = (
  call: CallState,
  message: string,
  cause: Cause.Cause<unknown>,
  ref?: string
): Effect.Effect<void> =>
  Effect.logError(message, cause).pipe(
    // Effect's printer throws on some values, such as an error that is its own cause.
    Effect.catchAllCause(() => Effect.logError(message, JSON.stringify(snapshot(cause)))),
    Effect.annotateLogs({
      tool: oneLine(call.toolName, 200),
      callId: oneLine(call.callId, 200),
      ...(ref === undefined ? {} : { ref })
    }),
    quietly
  )

const calls = MetricKey.counter("toolcall_calls_total", {
  description: "Tool calls, by tool and outcome.",
  incremental: true
})

const seconds = MetricKey.histogram(
  "toolcall_call_duration_seconds",
  MetricBoundaries.exponential({ start: 0.001, factor: 4, count: 11 }),
  "Time from a call's arrival to its outcome, by tool and outcome."
)

/** Finding a series by its labels costs more than a whole call. Effect's registry keeps each one for good anyway. */
const series = new Map<string, readonly [Metric.Metric.Counter<number>, Metric.Metric.Histogram<number>]>()

const count = (
  tool: string,
  outcome: string,
  duration: number,
  outer: ReadonlyArray<MetricLabel.MetricLabel>
): void => {
  const key = `${outcome} ${tool}`
  if (!series.has(key)) {
    const labels = [MetricLabel.make("tool", tool), MetricLabel.make("outcome", outcome)]
    series.set(key, [
      Metric.fromMetricKey(MetricKey.taggedWithLabels(calls, labels)),
      Metric.fromMetricKey(MetricKey.taggedWithLabels(seconds, labels))
    ])
  }
  const [counter, histogram] = series.get(key)!
  counter.unsafeUpdate(1, outer)
  histogram.unsafeUpdate(duration, outer)
}

const labelOf = (outcome: Outcome): string => (outcome._tag === "Failure" ? outcome.error._tag : outcome._tag)

/** Exporters record a span's exit, and an error's message can quote arguments. So the exit holds only the tag. */
const exitOf = (outcome: Outcome): Exit.Exit<void, string> => {
  if (outcome._tag === "Success") return Exit.void
  return Exit.failCause(outcome._tag === "Failure" ? Cause.fail(outcome.error._tag) : Cause.interrupt(FiberId.none))
}

const close = (span: Tracer.Span, call: CallState, outcome: Outcome, now: bigint): void => {
  span.attribute("toolcall.outcome", labelOf(outcome))
  if (outcome._tag === "Failure") {
    span.attribute("error.type", outcome.error._tag)
    if ("ref" in outcome.error) span.attribute("toolcall.ref", outcome.error.ref)
  }
  if (call.session.settings.traceContent) span.attribute("gen_ai.tool.call.result", outcome.text)
  span.end(now, exitOf(outcome))
}

const attributesOf = (call: CallState, tool: Tool.Any | undefined, args: unknown): Record<string, unknown> => {
  const { maxResultChars, traceContent } = call.session.settings
  const content = traceContent ? (typeof args === "string" ? args : JSON.stringify(snapshot(args ?? {}))) : undefined
  return {
    "gen_ai.operation.name": "execute_tool",
    "gen_ai.tool.type": "function",
    "gen_ai.tool.name": shorten(call.toolName, 200),
    "gen_ai.tool.call.id": shorten(call.callId, 200),
    ...(tool === undefined ? {} : { "gen_ai.tool.description": tool.description }),
    ...(content === undefined ? {} : { "gen_ai.tool.call.arguments": shorten(content, maxResultChars) })
  }
}

/** Runs a call inside its span, as in OpenTelemetry's `execute_tool` convention, and counts its outcome. */
export const observe = (
  call: CallState,
  tool: Tool.Any | undefined,
  args: unknown,
  stages: () => Effect.Effect<Outcome>
): Effect.Effect<Outcome> => {
  const { arrivedNanos, clock, labels, traced } = call.here
  const record = (outcome: Outcome, span?: Tracer.Span): Outcome => {
    const now = clock.unsafeCurrentTimeNanos()
    // A name that a model made up would be a new series each time.
    count(tool?.name ?? "(unknown)", labelOf(outcome), Number(now - arrivedNanos) / 1e9, labels)
    if (span !== undefined) Either.try(() => close(span, call, outcome, now))
    return outcome
  }
  if (!traced) return mapped(stages(), record)
  const name = tool === undefined ? "execute_tool" : `execute_tool ${tool.name}`
  const inside = inSurroundings((here) => ((call.here = here), stages()))
  return Effect.matchCauseEffect(
    Effect.makeSpan(name, { attributes: attributesOf(call, tool, args), captureStackTrace: false }),
    {
      onSuccess: (span) => Effect.map(Effect.withParentSpan(inside, span), (outcome) => record(outcome, span)),
      onFailure: () => mapped(stages(), record)
    }
  )
}
