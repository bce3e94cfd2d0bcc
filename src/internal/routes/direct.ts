/** `Tool.call`. */
import * as Effect from "effect/Effect"
import * as FiberRef from "effect/FiberRef"
import { randomId } from "../base/index.ts"
import type { ToolFailure } from "../contract/index.ts"
import type * as Tool from "../contract/Tool.ts"
import { currentSession, shield } from "../control/index.ts"
import { runTyped, Session, settingsOf } from "../pipeline/index.ts"
import { isTool } from "../tools/index.ts"

export const callDirectly = (
  tool: Tool.Any,
  input: unknown = {},
  options: Tool.CallOptions = {}
): Effect.Effect<unknown, ToolFailure> =>
  // Uninterruptible from the moment the call takes its place in the queue, which it must give up again.
  Effect.uninterruptibleMask((restore) =>
    FiberRef.getWith(currentSession, (shared) => {
      if (!isTool(tool)) throw new TypeError("Tool.call needs a tool as its first argument.")
      const session = shared ?? new Session(settingsOf(options))
      const call = session.open(tool, options.callId ?? `call_${randomId(6)}`, tool.name, options.idempotencyKey)
      // The caller sees a failure before the next call starts, so that `failFast` can stop that one in time.
      call.keepsPlace = true
      const leave = Effect.sync(() => queueMicrotask(() => call.leave()))
      return Effect.flatMap(
        Effect.ensuring(
          shield(
            (here) => runTyped(call, here, tool, input),
            () => call.stop(),
            restore
          ),
          leave
        ),
        (outcome) => {
          if (outcome._tag === "Success") return Effect.succeed(outcome.value)
          return outcome._tag === "Failure" ? Effect.fail(outcome.error) : Effect.interrupt
        }
      )
    })
  )
