/** `Tool.call`. */
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as FiberRef from "effect/FiberRef"
import { constVoid } from "effect/Function"
import * as Runtime from "effect/Runtime"
import { randomId } from "../base/index.ts"
import type { Settled } from "../call/index.ts"
import type * as Tool from "../contract/Tool.ts"
import { launch } from "../control/index.ts"
import { settingsOf } from "../pipeline/index.ts"
import { isTool } from "../tools/index.ts"
import { causeOf, raiseDefects } from "./cleanup.ts"
import { enclosingIntake, surroundingsForCalls } from "./enclosing.ts"
import { type Arrival, Intake } from "./intake.ts"
import { attachTo, nextKeyUnder, reportTo, requireParent, stopWith } from "./parent.ts"

const valueOf = <T extends Tool.Any>({ outcome }: Settled): Effect.Effect<Tool.Output<T>, Tool.Failure<T>> => {
  if (outcome._tag === "Success") return Effect.succeed(outcome.value)
  // The pipeline erases the types of tools, but this failure is of a call to this one.
  return outcome._tag === "Failure" ? Effect.fail(outcome.error as Tool.Failure<T>) : Effect.interrupt
}

const arrivalFor = (tool: Tool.Any, input: unknown, { callId, idempotencyKey, parent }: Tool.CallOptions): Arrival => {
  if (!isTool(tool)) throw new TypeError("Tool.call needs a tool as its first argument.")
  if (parent !== undefined) requireParent(tool, parent)
  return {
    toolName: tool.name,
    callId: callId ?? `call_${randomId(6)}`,
    idempotencyKey: idempotencyKey ?? (parent && nextKeyUnder(parent, tool, input)),
    request: { _tag: "FromProgram", tool, arguments: input }
  }
}

export const callDirectly = <T extends Tool.Any>(
  tool: T,
  input: unknown = {},
  options: Tool.CallOptions = {}
): Effect.Effect<Tool.Output<T>, Tool.Failure<T>> =>
  // Uninterruptible from the moment the call takes its place in the queue, which it must give up again.
  Effect.uninterruptibleMask((restore) =>
    Effect.gen(function* () {
      const { parent } = options
      const arrival = arrivalFor(tool, input, options)
      const enclosing = yield* FiberRef.get(enclosingIntake)
      const surroundings = yield* surroundingsForCalls
      const intake = enclosing ?? new Intake({ settings: settingsOf(options) })
      const { run, ticket } = intake.enter(arrival, surroundings, {
        keepsPlace: enclosing !== undefined,
        onProgress: parent && ((update) => Runtime.runFork(surroundings.runtime, reportTo(parent, update)))
      })
      const stop = (): void => ticket.stopSwitch.stop()
      const untie = parent === undefined ? constVoid : stopWith(parent, stop)
      const ended = Effect.flatten(Fiber.await(launch(surroundings, run)))
      const stopAndWait = (): Effect.Effect<void> => {
        stop()
        return Effect.flatMap(ended, ({ outcome }) => raiseDefects([causeOf(outcome)]))
      }
      // In a batch the place is given up a moment later. So the caller sees a failure before the next call starts, and
      // `failFast` can stop that one in time.
      const leave = enclosing === undefined ? Effect.void : Effect.forkDaemon(Effect.sync(() => ticket.leave()))
      const settled = yield* restore(ended).pipe(
        Effect.onInterrupt(stopAndWait),
        Effect.ensuring(Effect.zipRight(Effect.sync(untie), leave))
      )
      if (parent !== undefined) yield* attachTo(parent, settled.outcome.media)
      return yield* valueOf<T>(settled)
    })
  )
