/**
 * The one way to a tool: look up → parse → decode → permit → schedule → run → encode → present.
 *
 * Each function here works at once, as `ready.ts` explains, and gives an effect that always ends in one outcome,
 * provided that it runs uninterruptibly. To stop a call, use `CallState.stop`.
 */
import * as Cause from "effect/Cause"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Exit from "effect/Exit"
import { decode, parseArguments } from "../arguments/index.ts"
import { after, isDone, mapped, quote, sameJson } from "../base/index.ts"
import { InvalidToolArgs, type Outcome, type Pending, type ToolCall, type ToolNotFound } from "../contract/index.ts"
import type * as Tool from "../contract/Tool.ts"
import { supervise, type Surroundings, withLocks } from "../control/index.ts"
import type { Checked } from "../schemas/index.ts"
import { definitionOf } from "../tools/index.ts"
import type { CallState } from "./call.ts"
import { check, failed, interrupted, returned, unfinished } from "./outcomes.ts"
import { denied, permit } from "./permit.ts"
import { begunKey, expired, outcomeKey } from "./record.ts"
import { type Attempts, invoke, unlessAborted } from "./run.ts"
import { observe } from "./telemetry.ts"

const lockKeys = (tool: Tool.Any, input: unknown): ReadonlyArray<string> => {
  const keys = definitionOf(tool).locks.flatMap((keyOf) => keyOf(input))
  if (keys.every((key) => typeof key === "string")) return keys.length < 2 ? keys : [...new Set(keys)].toSorted()
  throw new TypeError(`The Tool.lockBy of ${quote(tool.name)} must give a string or an array of strings.`)
}

const park = (call: CallState, pending: ReadonlyArray<Pending>): Effect.Effect<Outcome> =>
  Effect.gen(function* () {
    if (!call.stopped) yield* call.session.record?.put(begunKey(call.key), true) ?? Effect.void
    yield* call.park(pending)
    return yield* interrupted(call)
  })

/** Gives the outcome of an external call that has no result to run with. */
const awaitExternal = (call: CallState): Effect.Effect<Outcome> | undefined => {
  const replay = call.session.record?.replay
  if (replay === undefined) return denied(call, "rule", "This tool runs elsewhere, and this run cannot pause for it.")
  const pending = {
    _tag: "External",
    id: call.key,
    toolName: call.toolName,
    callId: call.callId,
    arguments: call.arguments
  } as const
  const answer = (call.answer = replay.answer(call, pending))
  if (answer === undefined) return park(call, [pending])
  // Whoever runs it may only be slow.
  if (sameJson(answer, expired)) return replay.unknown(call)
  return answer._tag === "Deny" ? denied(call, "approver", answer.reason ?? "The user declined.") : undefined
}

/** A script and an external tool do nothing here themselves, so they are only replayed. */
const afterClaim = <A>(call: CallState, tool: Tool.Any, run: () => Effect.Effect<A>): Effect.Effect<A> => {
  const recovery = call.session.record?.recovery
  if (recovery === undefined || call.stopped || tool.readOnly) return run()
  const { external, nested } = definitionOf(tool)
  return external || nested !== undefined ? run() : Effect.flatMap(recovery.claim(call), run)
}

const execute = (
  call: CallState,
  tool: Tool.Any,
  input: unknown,
  keys: ReadonlyArray<string>
): Effect.Effect<Outcome> =>
  after(call.turn(), () => {
    const early = call.stopped ? interrupted(call) : definitionOf(tool).external ? awaitExternal(call) : undefined
    if (early !== undefined) return early
    const attempts: Attempts = { retried: [], last: Cause.empty }
    const supervised = withLocks(call, keys, (holding) =>
      afterClaim(call, tool, () =>
        supervise(call, Duration.toMillis(tool.timeout), holding(invoke(call, tool, input, attempts)))
      )
    )
    return after(supervised, ({ exit, timedOut }) => {
      if (call.suspended !== undefined) return park(call, call.suspended)
      return Exit.isSuccess(exit)
        ? returned(call, tool, exit.value)
        : unfinished(call, tool, unlessAborted(tool, exit.cause), timedOut, attempts)
    })
  })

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
  after(check(call, tool, step), ({ exit, timedOut }) => {
    if (Exit.isFailure(exit)) return unfinished(call, tool, exit.cause, timedOut)
    if (Either.isLeft(exit.value)) return failed(call, invalid(call, given, "SchemaMismatch", exit.value.left))
    const input = exit.value.right
    const keys = lockKeys(tool, input)
    call.session.queue.declare(call.place, keys)
    const edit = (args: unknown): Effect.Effect<Outcome> => {
      call.edited = true
      call.arguments = args
      return parseAndExecute(call, tool, { arguments: args })
    }
    return permit(call, tool, input, {
      run: () => (call.place.state === "left" && call.rejoin(keys), execute(call, tool, input, keys)),
      edit: call.edited ? undefined : edit
    })
  })

const parseAndExecute = (
  call: CallState,
  tool: Tool.Any,
  request: Pick<ToolCall, "arguments" | "cutOff">
): Effect.Effect<Outcome> => {
  const parsed = parseArguments(request, call.session.settings)
  if (Either.isRight(parsed))
    return decodeAndExecute(call, tool, request.arguments, () => decode(call, tool, parsed.right))
  const { message, path, reason } = parsed.left
  return failed(call, invalid(call, request.arguments, reason, [{ path, message }]))
}

/** What throws between the stages, such as a lock's key function, is the tool's defect like any other. */
const guarded = (call: CallState, tool: Tool.Any, stages: () => Effect.Effect<Outcome>): Effect.Effect<Outcome> => {
  try {
    const rest = stages()
    return isDone(rest) ? rest : Effect.catchAllCause(rest, (cause) => unfinished(call, tool, cause, false))
  } catch (thrown) {
    return unfinished(call, tool, Cause.die(thrown), false)
  }
}

const complete = (
  call: CallState,
  here: Surroundings,
  tool: Tool.Any | undefined,
  given: unknown,
  stages: () => Effect.Effect<Outcome>
): Effect.Effect<Outcome> => {
  call.here = here
  const replay = call.session.record?.replay
  const ended =
    replay?.recall(call, tool, given) ??
    after(observe(call, tool, given, tool === undefined ? stages : () => guarded(call, tool, stages)), (outcome) =>
      replay === undefined ? Effect.succeed(outcome) : Effect.as(replay.remember(call, tool, outcome), outcome)
    )
  return mapped(ended, (outcome) => (call.end(outcome), outcome))
}

/** A call from a model. */
export const runCall = (
  call: CallState,
  here: Surroundings,
  tool: Tool.Any,
  request: ToolCall
): Effect.Effect<Outcome> => complete(call, here, tool, request.arguments, () => parseAndExecute(call, tool, request))

/** A call from a program, whose input needs checking but no decoding. */
export const runTyped = (call: CallState, here: Surroundings, tool: Tool.Any, input: unknown): Effect.Effect<Outcome> =>
  complete(call, here, tool, input, () =>
    decodeAndExecute(call, tool, input, () => definitionOf(tool).input.validate(input))
  )

/** A call to a tool that does not exist. */
export const runUnknown = (
  call: CallState,
  here: Surroundings,
  request: ToolCall,
  error: () => ToolNotFound
): Effect.Effect<Outcome> => complete(call, here, undefined, request.arguments, () => failed(call, error()))

/** A repeat of an earlier call. It shares that call's outcome, and has no span because nothing runs. */
export const runRepeat = (call: CallState, first: CallState): Effect.Effect<Outcome> =>
  Effect.suspend(() => {
    call.arrive()
    call.rest(true)
    const kept = Effect.tap(first.await, () => {
      call.replayed = first.replayed
      // Only for those who read the journal: a replay finds the repeat again.
      const stored = call.session.record?.get(outcomeKey(first.key))
      return stored === undefined ? Effect.void : call.session.record!.put(outcomeKey(call.key), stored)
    })
    return Effect.map(kept, (outcome) => (call.end(outcome), outcome))
  })
