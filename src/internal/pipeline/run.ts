/** Stage 6: the handler inside its middleware. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as FiberId from "effect/FiberId"
import * as Predicate from "effect/Predicate"
import { quote } from "../base/index.ts"
import { ToolDefect } from "../contract/index.ts"
import type * as Tool from "../contract/Tool.ts"
import { isDeclared } from "../schemas/index.ts"
import { definitionOf, toMedia, type Work } from "../tools/index.ts"
import type { CallState } from "./call.ts"

const maxRetried = 100

const isAbortError = (given: unknown): boolean => {
  try {
    const error = given instanceof ToolDefect ? given.defect : Cause.isUnknownException(given) ? given.error : given
    return Predicate.hasProperty(error, "name") && error.name === "AbortError"
  } catch {
    return false
  }
}

/** An `AbortError` that the tool does not declare is an interruption. */
export const unlessAborted = (tool: Tool.Any, cause: Cause.Cause<unknown>): Cause.Cause<unknown> => {
  const errors = [...Cause.failures(cause), ...Cause.defects(cause)]
  const aborted =
    errors.length > 0 && errors.every((error) => isAbortError(error) && !isDeclared(definitionOf(tool).failure, error))
  return aborted ? Cause.interrupt(FiberId.none) : cause
}

/** What went wrong in a call's attempts. */
export interface Attempts {
  /** What ended each attempt that was followed by another. */
  readonly retried: Array<Cause.Cause<unknown>>
  /** What ended the latest attempt, if it failed. */
  last: Cause.Cause<unknown>
}

export const invoke = (call: CallState, tool: Tool.Any, input: unknown, history: Attempts): Work => {
  const { handler, middleware } = definitionOf(tool)
  const { callId, idempotencyKey, toolName } = call
  let attempts = 0

  // Every attempt starts here, so the rule against repeats holds for any middleware and not only for `Tool.retry`.
  const begin = (): Work => {
    const attempt = ++attempts
    if (attempt > 1) {
      const { last, retried } = history
      if (!Cause.isEmpty(last) && retried.push(last) > maxRetried) retried.shift()
      history.last = Cause.empty
      if (!tool.idempotent) {
        return Effect.die(new Error(`Middleware tried to run ${quote(toolName)} again, but it is not safe to repeat.`))
      }
      call.emit({ _tag: "Retrying", attempt, cause: last })
      call.media = []
    }
    return handler(
      input,
      {
        callId,
        idempotencyKey,
        attempt,
        progress: (update) => call.emit({ _tag: "Progress", update }),
        attach: (attachment) => {
          if (attempt === attempts && call.outcome === undefined) call.media = [...call.media, toMedia(attachment)]
        }
      },
      call,
      tool
    )
  }
  const announce = (): void => {
    call.started = true
    call.emit({ _tag: "Started" })
  }

  if (middleware.length === 0) return Effect.suspend(() => (announce(), begin()))

  const record = (cause: Cause.Cause<unknown>): Work => {
    const kept = unlessAborted(tool, cause)
    history.last = kept === cause ? cause : Cause.empty
    return kept === cause ? Effect.failCause(cause) : Effect.interrupt
  }
  // An interrupted fiber drops its typed failures at the first handler that it skips, so this one is never skipped.
  const attempt = Effect.uninterruptibleMask((restore) => Effect.catchAllCause(restore(Effect.suspend(begin)), record))

  const invocation: Tool.Invocation = { toolName, callId, idempotencyKey, input }
  const wrapped = middleware.reduce<Work>((next, wrap) => Effect.suspend(() => wrap(next, invocation)), attempt)
  return Effect.suspend(() => (announce(), wrapped))
}
