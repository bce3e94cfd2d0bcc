/** `Tool.call`. */
import * as Effect from "effect/Effect"
import * as FiberRef from "effect/FiberRef"
import type { ToolFailure } from "../contract/failures.ts"
import type * as Tool from "../../Tool.ts"
import { isTool } from "../tools/definition.ts"
import { randomId } from "../base/names.ts"
import { runTyped } from "../pipeline/pipeline.ts"
import { Session } from "../pipeline/session.ts"
import { settingsOf } from "../pipeline/settings.ts"
import { shield } from "../control/supervise.ts"
import { currentSession } from "../control/surroundings.ts"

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
