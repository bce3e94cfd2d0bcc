/** The way into the pipeline for a host that hands over calls one at a time, as MCP and other frameworks do. */
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import type { Settled } from "../../internal/call/index.ts"
import type { Event, Options } from "../../internal/contract/Batch.ts"
import type { ToolCall } from "../../internal/contract/index.ts"
import type { Toolkit } from "../../internal/contract/Toolkit.ts"
import { CallQueue, type GroupOptions } from "../../internal/control/index.ts"
import { type Settings, settingsOf } from "../../internal/pipeline/index.ts"
import { openCalls } from "../../internal/routes/index.ts"

export type Answered = Pick<Settled, "outcome" | "json">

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
    private readonly sharing: Pick<GroupOptions, "stepAside"> = {}
  ) {
    this.settings = settingsOf({ ...options, failFast: false })
    this.queue = new CallQueue(this.settings.concurrency)
  }

  /** The tools get the services of the calling fiber. Interrupting it stops the call and waits for its finalizers. */
  call(toolkit: Toolkit, request: ToolCall, { onEvent, signal }: CallHooks = {}): Effect.Effect<Answered> {
    // Opened anew for each call, since a handle that lived as long as a server would keep every outcome.
    return openCalls({ settings: this.settings, queue: this.queue, onEvent, ...this.sharing }, (calls) => {
      if (signal?.aborted === true) calls.stop()
      signal?.addEventListener("abort", calls.stop)
      const stopListening = Effect.sync(() => signal?.removeEventListener("abort", calls.stop))
      const ended = Effect.flatten(Fiber.await(calls.start(toolkit, request)))
      return Effect.ensuring(ended, stopListening)
    })
  }
}
