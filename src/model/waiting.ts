/** What every client of a model needs in order to wait for it, and to stop waiting. */
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { ModelTimeout } from "./ModelError.ts"

/** Aborts when the scope closes, which ends a request that is still open. */
export const scopedSignal: Effect.Effect<AbortSignal, never, Scope.Scope> = Effect.map(
  Effect.acquireRelease(
    Effect.sync(() => new AbortController()),
    (controller) => Effect.sync(() => controller.abort())
  ),
  ({ signal }) => signal
)

export interface Patience {
  readonly timeout?: Duration.DurationInput | undefined
  readonly stallTimeout?: Duration.DurationInput | undefined
}

/** Limits the wait for a reply to begin, or for its next part. */
export const within = <A, E>(
  stage: "request" | "read",
  { stallTimeout = "2 minutes", timeout = "10 minutes" }: Patience,
  wait: Effect.Effect<A, E>
): Effect.Effect<A, E | ModelTimeout> => {
  const [duration, what] =
    stage === "read" ? [stallTimeout, "The reply stalled"] : [timeout, "The model did not answer"]
  return Effect.timeoutFail(wait, {
    duration,
    onTimeout: () => new ModelTimeout({ message: `${what} for ${Duration.format(duration)}.` })
  })
}
