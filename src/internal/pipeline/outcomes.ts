/** Builds a call's outcome from the way in which it ended. */
import * as Cause from "effect/Cause"
import * as Chunk from "effect/Chunk"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Exit from "effect/Exit"
import { after, isFault, mapped, messageOf, randomId } from "../base/index.ts"
import {
  InvalidToolOutput,
  type Outcome,
  ToolDefect,
  ToolExecutionError,
  type ToolFailure,
  ToolTimeout
} from "../contract/index.ts"
import type * as Tool from "../contract/Tool.ts"
import { supervise, type Supervised } from "../control/index.ts"
import { isDeclared, whenReady } from "../schemas/index.ts"
import { definitionOf } from "../tools/index.ts"
import type { CallState } from "./call.ts"
import { encode } from "./encode.ts"
import { declaredText, failureText, fit, interruptedText, successText } from "./present.ts"
import type { Attempts } from "./run.ts"
import { logCause } from "./telemetry.ts"

type Causes = ReadonlyArray<Cause.Cause<unknown>>

const common = ({ callId, repairs, toolName }: CallState, text: string): Omit<Outcome, "_tag"> => ({
  callId,
  toolName,
  text,
  media: [],
  repairs
})

/** Runs a schema, which is user code too. Only an asynchronous one needs a fiber and the deadline. */
export const check = <A, E>(
  call: CallState,
  tool: Tool.Any,
  step: () => Either.Either<A, E> | Effect.Effect<Either.Either<A, E>>
): Effect.Effect<Supervised<Either.Either<A, E>, unknown>> => {
  try {
    const result = step()
    // `isEither` cannot narrow a union of an Either and an Effect, since every Either is an Effect.
    if (Either.isEither(result))
      return Effect.succeed({ exit: Exit.succeed(result as Either.Either<A, E>), timedOut: false })
    return supervise(call, Duration.toMillis(tool.timeout), result)
  } catch (thrown) {
    return Effect.succeed({ exit: Exit.die(thrown), timedOut: false })
  }
}

export const failed = (call: CallState, error: ToolFailure, exposeErrors = false): Effect.Effect<Outcome> =>
  mapped(fit(call, failureText(error, exposeErrors)), (text) => ({ _tag: "Failure", ...common(call, text), error }))

export const interrupted = (call: CallState): Effect.Effect<Outcome> => {
  const started = call.started || call.begunEarlier
  return mapped(fit(call, interruptedText(started)), (text) => ({
    _tag: "Interrupted",
    ...common(call, text),
    started
  }))
}

/** Inside a span Effect wraps each error in a proxy. The host gets the very object that the handler failed with. */
const original = (error: unknown): unknown => {
  try {
    return Cause.originalError(error)
  } catch {
    return error
  }
}

const isRejection = (error: unknown): error is ToolDefect => {
  try {
    return error instanceof ToolDefect
  } catch {
    return false
  }
}

const executionFailed = (
  call: CallState,
  tool: Tool.Any,
  given: Cause.Cause<unknown>,
  retried: Causes
): Effect.Effect<Outcome> =>
  Effect.gen(function* () {
    const { exposeErrors, failure } = definitionOf(tool)
    // A rejection travelled as a typed failure only so that it could be retried.
    const cause = Cause.flatMap(given, (error) => (isRejection(error) ? Cause.die(error.defect) : Cause.fail(error)))
    const failures = Chunk.toReadonlyArray(Cause.failures(cause))
    const defects = Chunk.toReadonlyArray(Cause.defects(cause))
    const reason = failures.length > 0 ? original(failures[0]) : new ToolDefect({ defect: original(defects[0]) })
    const attempt =
      failures.length > 0 && isDeclared(failure, reason)
        ? yield* check(call, tool, () => encode(failure, reason))
        : undefined
    const encoded =
      attempt !== undefined && Exit.isSuccess(attempt.exit) ? Either.getOrUndefined(attempt.exit.value) : undefined
    const { callId, toolName } = call
    const ref = randomId(4)
    const error = new ToolExecutionError({
      toolName,
      callId,
      reason,
      cause,
      retried,
      declared: encoded !== undefined,
      ref
    })
    if (encoded === undefined || failures.length + defects.length > 1) {
      const undeclared = failures.length > 0 && attempt === undefined
      const note = undeclared
        ? " The model did not read its error, which does not match the tool's `failure`."
        : attempt !== undefined && encoded === undefined
          ? " Its declared failure could not be encoded as JSON."
          : ""
      yield* logCause(call, `A tool failed (ref ${ref}).${note}`, cause, ref)
    }
    if (encoded === undefined) return yield* failed(call, error, exposeErrors)
    call.json = encoded.json
    const text = yield* fit(call, declaredText(encoded))
    return { _tag: "Failure", ...common(call, text), media: call.media, error }
  })

/** The outcome of user code that gave no value: it failed, was interrupted or ran out of time. */
export const unfinished = (
  call: CallState,
  tool: Tool.Any,
  cause: Cause.Cause<unknown>,
  timedOut: boolean,
  attempts: Attempts = { retried: [], last: Cause.empty }
): Effect.Effect<Outcome> => {
  const clean = !isFault(cause)
  if (!clean && !timedOut) return executionFailed(call, tool, cause, attempts.retried)
  // The call may have been stopped while it waited to try again.
  const retried = clean && isFault(attempts.last) ? [...attempts.retried, attempts.last] : attempts.retried
  if (!timedOut) {
    if (retried.length === 0) return interrupted(call)
    const before = retried.reduce((all, next) => Cause.sequential(all, next))
    return Effect.zipRight(
      logCause(call, "A tool was interrupted after attempts that failed.", before),
      interrupted(call)
    )
  }
  const { callId, toolName } = call
  const cleanup = clean ? Cause.empty : cause
  const outcome = failed(call, new ToolTimeout({ toolName, callId, timeout: tool.timeout, cleanup, retried }))
  return clean
    ? outcome
    : Effect.zipRight(logCause(call, "A tool failed while its deadline stopped it.", cause), outcome)
}

/** The outcome of a handler that returned `value`. */
export const returned = (call: CallState, tool: Tool.Any, value: unknown): Effect.Effect<Outcome> => {
  const { exposeErrors, output, view } = definitionOf(tool)
  return after(
    check(call, tool, () =>
      view === undefined
        ? encode(output, value)
        : Effect.flatMap(view(value, call), (shown) => whenReady(encode(undefined, shown)))
    ),
    ({ exit, timedOut }) => {
      if (Exit.isFailure(exit) && !Cause.isDie(exit.cause)) return unfinished(call, tool, exit.cause, timedOut)
      const result = Exit.getOrElse(exit, (cause) =>
        Either.left([{ path: [], message: `the output schema threw: ${messageOf(Cause.squash(cause))}` }])
      )
      if (Either.isRight(result)) {
        call.json = result.right.json
        return mapped(fit(call, call.shown ?? successText(result.right)), (text): Outcome => ({
          _tag: "Success",
          ...common(call, text),
          media: call.media,
          value
        }))
      }
      const ref = randomId(4)
      const error = new InvalidToolOutput({
        toolName: call.toolName,
        callId: call.callId,
        issues: result.left,
        value,
        ref
      })
      const cause = Exit.isFailure(exit) ? Cause.sequential(Cause.fail(error), exit.cause) : Cause.fail(error)
      return Effect.zipRight(
        logCause(call, `A tool gave an invalid result (ref ${ref}).`, cause, ref),
        failed(call, error, exposeErrors)
      )
    }
  )
}
