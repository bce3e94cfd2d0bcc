/** The ways to run a model's calls as a batch. */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import * as FiberId from "effect/FiberId"
import type * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import { mapped } from "../base/index.ts"
import type { Event, Handle, Options } from "../contract/Batch.ts"
import type { Outcome, ToolCall } from "../contract/index.ts"
import type { Toolkit } from "../contract/Toolkit.ts"
import { inSurroundings, shield, type Surroundings } from "../control/index.ts"
import { Session, settingsOf } from "../pipeline/index.ts"
import type { Work } from "../tools/index.ts"
import { dispatch } from "./dispatch.ts"
import { EventLog } from "./events.ts"
import { runInLanes } from "./lanes.ts"
import { conclude, type Member } from "./members.ts"

const asMember = (outcome: Outcome): Member => {
  if (outcome._tag === "Success") return Exit.succeed(outcome)
  return outcome._tag === "Failure" ? Exit.fail(outcome.error) : Exit.interrupt(FiberId.none)
}

/** A stage, as in `ready.ts`. With `prompt`, a call that is stopped ends at once even if its turn is far off. */
export const runSession = (
  session: Session,
  here: Surroundings,
  toolkit: Toolkit,
  calls: Iterable<ToolCall>,
  prompt = false
): Effect.Effect<Array<Outcome>> => {
  const entered = dispatch(session, toolkit, calls)
  // A call that idles holds its lane but no slot. And a pause or `failFast` must see every call from the start.
  const wide =
    prompt || session.record !== undefined || session.settings.failFast || entered.some(({ mayIdle }) => mayIdle)
  return mapped(runInLanes(entered, wide ? Infinity : session.settings.concurrency, here), () => session.outcomes)
}

/** `runSession`, stopped by an interrupt. `restore` is as for `shield`. */
export const runShielded = (
  session: Session,
  toolkit: Toolkit,
  calls: Iterable<ToolCall>,
  restore: <X>(effect: Effect.Effect<X>) => Effect.Effect<X>
): Effect.Effect<Array<Outcome>> =>
  shield(
    (here) => runSession(session, here, toolkit, calls),
    () => session.stop(),
    restore
  )

export const settleBatch = (
  toolkit: Toolkit,
  calls: Iterable<ToolCall>,
  options?: Options
): Effect.Effect<ReadonlyArray<Outcome>> =>
  Effect.uninterruptibleMask((restore) => runShielded(new Session(settingsOf(options)), toolkit, calls, restore))

export const runBatch = (toolkit: Toolkit, calls: Iterable<ToolCall>, options?: Options): Work =>
  Effect.flatMap(settleBatch(toolkit, calls, options), (outcomes) =>
    conclude({ exits: outcomes.map(asMember), outcomes })
  )

export const startBatch = (
  toolkit: Toolkit,
  calls: Iterable<ToolCall>,
  options?: Options
): Effect.Effect<Handle, never, Scope.Scope> =>
  Effect.acquireRelease(
    Effect.gen(function* () {
      const log = new EventLog()
      const session = new Session(settingsOf(options), { listener: log.write })
      const work = Effect.ensuring(
        inSurroundings((here) => runSession(session, here, toolkit, calls, true)),
        Effect.sync(() => log.close())
      )
      // A daemon, since the batch belongs to the scope and not to the fiber that happened to start it.
      const fiber = yield* Effect.forkDaemon(work)
      const outcomes = Effect.flatten(Fiber.await(fiber))
      const handle: Handle = {
        events: log.stream,
        await: outcomes,
        interrupt: Effect.suspend(() => (session.stop(), outcomes)),
        interruptCall: (id) =>
          Effect.suspend(() => {
            const named = session.calls.filter((call) => call.callId === id)
            for (const call of named) call.stop()
            return Effect.forEach(named, (call) => call.await, { discard: true })
          })
      }
      return handle
    }),
    (handle) => handle.interrupt
  )

export const streamBatch = (toolkit: Toolkit, calls: Iterable<ToolCall>, options?: Options): Stream.Stream<Event> =>
  Stream.unwrapScoped(Effect.map(startBatch(toolkit, calls, options), (handle) => handle.events))
