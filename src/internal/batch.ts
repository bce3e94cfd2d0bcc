/** The ways to run a model's calls as a batch. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import type * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import type { Event, Handle, Options } from "../Batch.ts"
import type { Outcome } from "../Outcome.ts"
import type { ToolCall } from "../ToolCall.ts"
import type { Toolkit } from "../Toolkit.ts"
import type { Work } from "./definition.ts"
import { dispatch } from "./dispatch.ts"
import { EventLog } from "./events.ts"
import { collect, conclude, type Members } from "./members.ts"
import { Session } from "./session.ts"
import { settingsOf } from "./settings.ts"
import { shield } from "./supervise.ts"

const asMember = (outcome: Outcome): Work => {
  if (outcome._tag === "Success") return Effect.succeed(outcome)
  // `Effect.fail` would wrap the error in a proxy, and it must stay the object that the outcome holds.
  return outcome._tag === "Failure" ? Effect.failCause(Cause.fail(outcome.error)) : Effect.interrupt
}

export const runSession = (session: Session, toolkit: Toolkit, calls: Iterable<ToolCall>): Effect.Effect<Members> =>
  Effect.map(collect(dispatch(session, toolkit, calls).map(Effect.flatMap(asMember))), (exits) => ({
    exits,
    outcomes: session.outcomes
  }))

const runToEnd = (toolkit: Toolkit, calls: Iterable<ToolCall>, options?: Options): Effect.Effect<Members> =>
  Effect.uninterruptibleMask((restore) => {
    const session = new Session(settingsOf(options))
    return shield(runSession(session, toolkit, calls), () => session.stop(), restore)
  })

export const settleBatch = (
  toolkit: Toolkit,
  calls: Iterable<ToolCall>,
  options?: Options
): Effect.Effect<ReadonlyArray<Outcome>> => Effect.map(runToEnd(toolkit, calls, options), ({ outcomes }) => outcomes)

export const runBatch = (toolkit: Toolkit, calls: Iterable<ToolCall>, options?: Options): Work =>
  Effect.flatMap(runToEnd(toolkit, calls, options), conclude)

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
        runSession(session, toolkit, calls),
        Effect.sync(() => log.close())
      )
      // A daemon, since the batch belongs to the scope and not to the fiber that happened to start it.
      const fiber = yield* Effect.forkDaemon(work)
      const outcomes = Effect.map(Effect.flatten(Fiber.await(fiber)), (members) => members.outcomes)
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
