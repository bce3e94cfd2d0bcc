/** Spans, metrics and log lines. A broken tracer or logger never costs a call its outcome. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as FiberId from "effect/FiberId"
import * as Metric from "effect/Metric"
import * as MetricBoundaries from "effect/MetricBoundaries"
import * as MetricLabel from "effect/MetricLabel"
import type * as Tracer from "effect/Tracer"
import type { Outcome } from "../Outcome.ts"
import type * as Tool from "../Tool.ts"
import { snapshot } from "./describe.ts"
import type { CallState } from "./session.ts"
import { oneLine, shorten } from "./text.ts"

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

const calls = Metric.counter("toolcall_calls_total", {
  description: "Tool calls, by tool and outcome.",
  incremental: true
})

const seconds = Metric.histogram(
  "toolcall_call_duration_seconds",
  MetricBoundaries.exponential({ start: 0.001, factor: 4, count: 11 }),
  "Time from a call's arrival to its outcome, by tool and outcome."
)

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

/** Runs a call inside its span, as in OpenTelemetry's `execute_tool` convention, and counts its outcome. */
export const observe = (
  call: CallState,
  tool: Tool.Any | undefined,
  args: unknown,
  work: Effect.Effect<Outcome>
): Effect.Effect<Outcome> =>
  Effect.clockWith((clock) => {
    const began = clock.unsafeCurrentTimeNanos()
    const attributes: Record<string, unknown> = {
      "gen_ai.operation.name": "execute_tool",
      "gen_ai.tool.type": "function",
      "gen_ai.tool.name": shorten(call.toolName, 200),
      "gen_ai.tool.call.id": shorten(call.callId, 200)
    }
    if (tool !== undefined) attributes["gen_ai.tool.description"] = tool.description
    if (call.session.settings.traceContent) {
      const text = typeof args === "string" ? args : JSON.stringify(snapshot(args ?? {}))
      attributes["gen_ai.tool.call.arguments"] = shorten(text, call.session.settings.maxResultChars)
    }
    const record = (span: Tracer.Span | undefined) => (outcome: Outcome) =>
      quietly(
        Effect.suspend(() => {
          const now = clock.unsafeCurrentTimeNanos()
          if (span !== undefined) close(span, call, outcome, now)
          // A name that a model made up would be a new series each time.
          const labels = [
            MetricLabel.make("tool", tool?.name ?? "(unknown)"),
            MetricLabel.make("outcome", labelOf(outcome))
          ]
          return Effect.zipRight(
            Metric.update(Metric.taggedWithLabels(calls, labels), 1),
            Metric.update(Metric.taggedWithLabels(seconds, labels), Number(now - began) / 1e9)
          )
        })
      )
    const name = tool === undefined ? "execute_tool" : `execute_tool ${tool.name}`
    return Effect.matchCauseEffect(Effect.makeSpan(name, { attributes, captureStackTrace: false }), {
      onSuccess: (span) => Effect.tap(Effect.withParentSpan(work, span), record(span)),
      onFailure: () => Effect.tap(work, record(undefined))
    })
  })
