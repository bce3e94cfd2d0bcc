/** `Batch.start`. */
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { Handle, Options } from "../contract/Batch.ts"
import type { ToolCall } from "../contract/index.ts"
import type * as Toolkit from "../contract/Toolkit.ts"
import { settingsOf } from "../pipeline/index.ts"
import { launchBatch } from "./batch.ts"
import { EventLog } from "./events.ts"

export const startBatch = <K extends Toolkit.Toolkit>(
  toolkit: K,
  calls: Iterable<ToolCall>,
  options?: Options<unknown>
): Effect.Effect<Handle<Toolkit.Outcome<K>>, never, Scope.Scope> =>
  Effect.acquireRelease(
    Effect.gen(function* () {
      const log = new EventLog<Toolkit.Outcome<K>>()
      const settings = settingsOf(options)
      const batch = yield* launchBatch(toolkit, calls, { settings, onEvent: log.write, stopsCalls: true })
      yield* Effect.forkDaemon(
        Effect.ensuring(
          batch.await,
          Effect.sync(() => log.close())
        )
      )
      const handle: Handle<Toolkit.Outcome<K>> = {
        events: log.stream,
        await: Effect.map(batch.await, ({ outcomes }) => outcomes),
        interrupt: Effect.map(batch.interrupt, ({ outcomes }) => outcomes),
        interruptCall: batch.interruptCall
      }
      return handle
    }),
    (handle) => handle.interrupt
  )
