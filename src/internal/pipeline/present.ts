/** Stage 8: what the model reads. Nothing else writes that text, so this file is the one to audit for leaks. */
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { formatIssues, headlineOf, quote, shorten, wellFormed, wireName } from "../base/index.ts"
import {
  type InvalidToolArgs,
  ToolDefect,
  type ToolExecutionError,
  type ToolFailure,
  type ToolNotFound
} from "../contract/index.ts"
import { supervise } from "../control/index.ts"
import { show } from "../schemas/index.ts"
import type { CallState } from "./call.ts"
import type { Encoded } from "./encode.ts"
import { logCause } from "./telemetry.ts"

const maxNames = 100
const offloadMillis = 60_000
const mayHaveActed = "It may have had effects; check before you repeat it."

export const successText = ({ json, string }: Encoded): string => string ?? json ?? "(no output)"

export const declaredText = (encoded: Encoded): string => `Error: ${successText(encoded)}`

export const interruptedText = (started: boolean): string =>
  started
    ? `Interrupted: the call was stopped while it ran. ${mayHaveActed}`
    : "Interrupted: the call never started, so it had no effect."

export const unknownText = `Error: the outcome of this call is unknown, because its result never came back. ${mayHaveActed}`

const notFoundText = ({ available, nearest, toolName }: ToolNotFound): string => {
  const hint = nearest === undefined ? "" : ` Did you mean ${quote(wireName(nearest))}?`
  const more = available.length > maxNames ? `, and ${available.length - maxNames} more` : ""
  const names = available.length === 0 ? "none" : available.slice(0, maxNames).map(wireName).join(", ")
  return `there is no tool named ${quote(toolName)}.${hint} Available tools: ${names}${more}.`
}

const advice: Record<InvalidToolArgs["reason"], string> = {
  NotJson: "Call it again with one valid JSON object.",
  CutOff: "Call it again with the whole arguments. If they are long, split the work into smaller calls.",
  TooLarge: "Split the work into smaller calls.",
  SchemaMismatch: "Correct the arguments and call it again."
}

const invalidArgsText = (error: InvalidToolArgs): string => {
  // The conversation keeps `{}` in place of unreadable arguments, so this is the model's only sight of them.
  const unreadable = error.reason === "NotJson" || error.reason === "CutOff" || error.issues[0]?.path.length === 0
  const received =
    unreadable && typeof error.arguments === "string" ? [`Received: ${shorten(error.arguments, 500)}`] : []
  const issues = formatIssues(error.issues).map((issue) => `- ${issue}`)
  return ["invalid arguments, so the tool did not run.", ...issues, ...received, advice[error.reason]].join("\n")
}

/** Some messages, such as those of Effect's `FiberFailure` or of a child process, have a stack inside. */
const exposed = ({ reason }: ToolExecutionError): string =>
  headlineOf(reason instanceof ToolDefect ? reason.defect : reason)
    .split("\n")
    .filter((line) => !/^\s+at\s/.test(line))
    .join("\n")

/** The text of any failure but a declared one. */
export const failureText = (error: ToolFailure, exposeErrors: boolean): string => {
  switch (error._tag) {
    case "ToolNotFound":
      return `Error: ${notFoundText(error)}`
    case "InvalidToolArgs":
      return `Error: ${invalidArgsText(error)}`
    case "ToolExecutionError":
      return `Error: the tool failed unexpectedly (ref ${error.ref}). ${mayHaveActed}${exposeErrors ? `\n${exposed(error)}` : ""}`
    case "InvalidToolOutput":
      return (
        `Error: the tool did run, but its result could not be delivered (ref ${error.ref}). Its effects have happened.` +
        (exposeErrors ? `\n${formatIssues(error.issues).join("\n")}` : "")
      )
    case "ToolTimeout":
      return `Error: the call timed out after ${Duration.format(error.timeout)}. ${mayHaveActed}`
    case "ToolDenied":
      return `Denied: the call did not run, so nothing happened. ${error.reason}`
  }
}

/** Makes `raw` well-formed and fits it to the limit, offloading the whole if the user gave a store. */
export const fit = (call: CallState, raw: string): Effect.Effect<string> => {
  const { maxResultChars, offload } = call.session.settings
  // Otherwise the model would take the result for that of its own arguments.
  const edit = call.edited ? `\n(The approver changed the arguments to ${show(call.arguments, 2000)}.)` : ""
  const text = wellFormed(raw + edit)
  const cut = (note: string): string =>
    shorten(text, maxResultChars, (omitted) => `\n[… ${omitted} characters truncated${note} …]\n`)
  if (text.length <= maxResultChars || offload === undefined) return Effect.succeed(cut(""))
  const { callId, idempotencyKey, toolName } = call
  const store = Effect.suspend(() => offload(text, { toolName, callId, idempotencyKey }))
  return Effect.flatMap(supervise(call, offloadMillis, store), ({ exit }) =>
    Exit.isSuccess(exit)
      ? Effect.succeed(cut(`; the whole result is at ${wellFormed(`${exit.value}`)}`))
      : Effect.as(logCause(call, "A long result could not be offloaded, so it was only cut.", exit.cause), cut(""))
  )
}
