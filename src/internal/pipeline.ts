/**
 * The one way to a tool: look up → parse → decode → schedule → run → encode → present.
 *
 * Each function here gives an effect that always ends in one outcome, provided that it runs uninterruptibly. To stop
 * a call, use `CallState.stop`.
 */
import * as Cause from "effect/Cause"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Exit from "effect/Exit"
import * as FiberRef from "effect/FiberRef"
import { InvalidToolArgs, type ToolNotFound } from "../failures.ts"
import type { Outcome } from "../Outcome.ts"
import type * as Tool from "../Tool.ts"
import type { ToolCall } from "../ToolCall.ts"
import type { Checked } from "./check.ts"
import { decode } from "./decode.ts"
import { definitionOf } from "./definition.ts"
import { withLocks } from "./locks.ts"
import { check, failed, interrupted, returned, unfinished } from "./outcomes.ts"
import { parseArguments } from "./parse.ts"
import { type Attempts, invoke } from "./run.ts"
import { type CallState, currentSession } from "./session.ts"
import { supervise } from "./supervise.ts"
import { observe } from "./telemetry.ts"
import { quote } from "./text.ts"

const lockKeys = (tool: Tool.Any, input: unknown): ReadonlyArray<string> => {
  const keys = definitionOf(tool).locks.flatMap((keyOf) => keyOf(input))
  if (keys.every((key) => typeof key === "string")) return keys.length < 2 ? keys : [...new Set(keys)].toSorted()
  throw new TypeError(`The Tool.lockBy of ${quote(tool.name)} must give a string or an array of strings.`)
}

const execute = (call: CallState, tool: Tool.Any, input: unknown): Effect.Effect<Outcome> => {
  const keys = lockKeys(tool, input)
  const attempts: Attempts = { retried: [], last: Cause.empty }
  const run = (): Effect.Effect<Outcome> =>
    call.stopped
      ? interrupted(call)
      : Effect.flatMap(
          withLocks(call, keys, (holding) =>
            supervise(call, Duration.toMillis(tool.timeout), holding(invoke(call, tool, input, attempts)))
          ),
          ({ exit, timedOut }) =>
            Exit.isSuccess(exit)
              ? returned(call, tool, exit.value)
              : unfinished(call, tool, exit.cause, timedOut, attempts)
        )
  return Effect.flatMap(
    call.until((onTurn) => call.session.queue.request(call.place, keys, onTurn)),
    run
  )
}

const invalid = (
  { callId, toolName }: CallState,
  given: unknown,
  reason: InvalidToolArgs["reason"],
  issues: InvalidToolArgs["issues"]
): InvalidToolArgs => new InvalidToolArgs({ toolName, callId, reason, issues, arguments: given })

const decodeAndExecute = (
  call: CallState,
  tool: Tool.Any,
  given: unknown,
  step: () => Checked | Effect.Effect<Checked>
): Effect.Effect<Outcome> =>
  Effect.flatMap(check(call, tool, step), ({ exit, timedOut }) => {
    if (Exit.isFailure(exit)) return unfinished(call, tool, exit.cause, timedOut)
    return Either.isRight(exit.value)
      ? execute(call, tool, exit.value.right)
      : failed(call, invalid(call, given, "SchemaMismatch", exit.value.left))
  })

const complete = (
  call: CallState,
  tool: Tool.Any | undefined,
  given: unknown,
  stages: () => Effect.Effect<Outcome>
): Effect.Effect<Outcome> => {
  // What throws between the stages, such as a lock's key function, is the tool's defect like any other.
  const guarded = Effect.catchAllCause(Effect.suspend(stages), (cause) =>
    tool === undefined ? Effect.failCause(cause) : unfinished(call, tool, cause, false)
  )
  // A handler's own calls must not queue behind the call that waits for them.
  const apart = FiberRef.getWith(currentSession, (session) =>
    session === undefined ? guarded : Effect.locally(guarded, currentSession, undefined)
  )
  return Effect.map(observe(call, tool, given, apart), (outcome) => (call.end(outcome), outcome))
}

/** A call from a model. */
export const runCall = (call: CallState, tool: Tool.Any, request: ToolCall): Effect.Effect<Outcome> =>
  complete(call, tool, request.arguments, () => {
    const parsed = parseArguments(request, call.session.settings)
    if (Either.isLeft(parsed)) {
      const { message, path, reason } = parsed.left
      return failed(call, invalid(call, request.arguments, reason, [{ path, message }]))
    }
    return decodeAndExecute(call, tool, request.arguments, () => decode(call, tool, parsed.right))
  })

/** A call from a program, whose input needs checking but no decoding. */
export const runTyped = (call: CallState, tool: Tool.Any, input: unknown): Effect.Effect<Outcome> =>
  complete(call, tool, input, () => decodeAndExecute(call, tool, input, () => definitionOf(tool).input.validate(input)))

/** A call to a tool that does not exist. */
export const runUnknown = (call: CallState, request: ToolCall, error: () => ToolNotFound): Effect.Effect<Outcome> =>
  complete(call, undefined, request.arguments, () => failed(call, error()))

/** A repeat of an earlier call. It shares that call's outcome, and has no span because nothing runs. */
export const runRepeat = (call: CallState, first: CallState): Effect.Effect<Outcome> =>
  Effect.map(first.await, (outcome) => (call.end(outcome), outcome))
