/** `Tool.call`. */
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as FiberRef from "effect/FiberRef"
import { randomId } from "../base/index.ts"
import type { Settled } from "../call/index.ts"
import type * as Tool from "../contract/Tool.ts"
import { launch } from "../control/index.ts"
import { settingsOf } from "../pipeline/index.ts"
import { isTool } from "../tools/index.ts"
import { enclosingIntake, surroundingsForCalls } from "./enclosing.ts"
import { type Arrival, Intake } from "./intake.ts"

const valueOf = <T extends Tool.Any>({ outcome }: Settled): Effect.Effect<Tool.Output<T>, Tool.Failure<T>> => {
  if (outcome._tag === "Success") return Effect.succeed(outcome.value)
  // The pipeline erases the types of tools, but this failure is of a call to this one.
  return outcome._tag === "Failure" ? Effect.fail(outcome.error as Tool.Failure<T>) : Effect.interrupt
}

export const callDirectly = <T extends Tool.Any>(
  tool: T,
  input: unknown = {},
  options: Tool.CallOptions = {}
): Effect.Effect<Tool.Output<T>, Tool.Failure<T>> =>
  // Uninterruptible from the moment the call takes its place in the queue, which it must give up again.
  Effect.uninterruptibleMask((restore) =>
    Effect.gen(function* () {
      if (!isTool(tool)) throw new TypeError("Tool.call needs a tool as its first argument.")
      const enclosing = yield* FiberRef.get(enclosingIntake)
      const surroundings = yield* surroundingsForCalls
      const intake = enclosing ?? new Intake({ settings: settingsOf(options) })
      const arrival: Arrival = {
        toolName: tool.name,
        callId: options.callId ?? `call_${randomId(6)}`,
        idempotencyKey: options.idempotencyKey,
        request: { _tag: "FromProgram", tool, arguments: input }
      }
      const { run, ticket } = intake.enter(arrival, surroundings, { keepsPlace: enclosing !== undefined })
      const ended = Effect.flatten(Fiber.await(launch(surroundings, run)))
      const stop = Effect.zipRight(
        Effect.sync(() => ticket.stopSwitch.stop()),
        ended
      )
      // In a batch the place is given up a moment later. So the caller sees a failure before the next call starts, and
      // `failFast` can stop that one in time.
      const leave = enclosing === undefined ? Effect.void : Effect.forkDaemon(Effect.sync(() => ticket.leave()))
      const settled = yield* restore(ended).pipe(
        Effect.onInterrupt(() => stop),
        Effect.ensuring(leave)
      )
      return yield* valueOf<T>(settled)
    })
  )
