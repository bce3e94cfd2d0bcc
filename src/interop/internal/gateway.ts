/** The way into the pipeline for a host that hands over calls one at a time, as MCP and other frameworks do. */
import * as Effect from "effect/Effect"
import { guarded } from "../../internal/base/index.ts"
import type { Event, Options } from "../../internal/contract/Batch.ts"
import type { Outcome, ToolCall } from "../../internal/contract/index.ts"
import type { Toolkit } from "../../internal/contract/Toolkit.ts"
import { CallQueue, shield } from "../../internal/control/index.ts"
import { Session, type SessionOptions, type Settings, settingsOf } from "../../internal/pipeline/index.ts"
import { enter } from "../../internal/routes/index.ts"

export interface Answered {
  readonly outcome: Outcome
  /** The whole JSON of the result or of the declared failure. */
  readonly json: string | undefined
}

export interface CallHooks {
  /** Stops the call, which still gives its outcome. */
  readonly signal?: AbortSignal | undefined
  readonly onEvent?: ((event: Event) => void) | undefined
}

/** Its calls share one queue, so `concurrency`, `Tool.exclusive` and `Tool.lockBy` hold in order of arrival. */
export class Gateway {
  private readonly settings: Settings
  private readonly queue: CallQueue

  constructor(
    options?: Omit<Options, "failFast">,
    private readonly sharing: Pick<SessionOptions, "stepAside"> = {}
  ) {
    this.settings = settingsOf({ ...options, failFast: false })
    this.queue = new CallQueue(this.settings.concurrency)
  }

  /** The tools get the services of the calling fiber. Interrupting it stops the call and waits for its finalizers. */
  call(toolkit: Toolkit, request: ToolCall, { onEvent, signal }: CallHooks = {}): Effect.Effect<Answered> {
    return Effect.uninterruptibleMask((restore) =>
      Effect.flatMap(Effect.runtime<never>(), (runtime) => {
        // A session each, since one that lived as long as a server would keep every call.
        const session = new Session(this.settings, {
          listener: onEvent && guarded(runtime, onEvent),
          queue: this.queue,
          ...this.sharing
        })
        const { call, start } = enter(session, toolkit, request)
        const stop = (): void => session.stop()
        if (signal?.aborted === true) stop()
        signal?.addEventListener("abort", stop)
        return Effect.ensuring(
          Effect.map(shield(start, stop, restore), (outcome) => ({ outcome, json: call.json })),
          Effect.sync(() => signal?.removeEventListener("abort", stop))
        )
      })
    )
  }
}
