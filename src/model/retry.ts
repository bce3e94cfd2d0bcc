/** Tries a request to a model again. It repeats only the request, so it can never repeat a tool. */
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Random from "effect/Random"
import type { Model } from "./Model.ts"
import type { ModelError } from "./ModelError.ts"

/** An attempt sets `shouldRetry` to the provider's `x-should-retry` header. */
export interface Advice {
  shouldRetry: string | null
}

const transient: ReadonlyArray<ModelError["_tag"]> = [
  "ModelNetworkError",
  "ModelTimeout",
  "ModelRateLimited",
  "ModelServerError"
]
const maxWaitMillis = 60_000

/** How long to wait before another try, or `undefined` for none. `random` is from 0 to 1. */
const delayOf = (error: ModelError, { shouldRetry }: Advice, retries: number, random: number): number | undefined => {
  const retry =
    shouldRetry === null || error._tag === "ModelQuotaExhausted"
      ? transient.includes(error._tag)
      : shouldRetry === "true"
  const asked = "retryAfterMillis" in error ? error.retryAfterMillis : undefined
  // A longer wait is the caller's to decide on. Trying sooner would only be refused again.
  if (!retry || (asked ?? 0) > maxWaitMillis) return undefined
  return asked ?? Math.min(500 * 2 ** retries, 8000) * (1 - random / 4)
}

export const withRetries = (
  { onDelta }: Model.Request,
  maxRetries: number | undefined,
  attempt: (advice: Advice) => Effect.Effect<Model.Response, ModelError>
): Effect.Effect<Model.Response, ModelError> =>
  Effect.gen(function* () {
    for (let retries = 0; ; retries++) {
      const advice: Advice = { shouldRetry: null }
      const result = yield* Effect.either(attempt(advice))
      if (Either.isRight(result)) return result.right
      const delay = delayOf(result.left, advice, retries, yield* Random.next)
      if (delay === undefined || retries >= (maxRetries ?? 2)) return yield* result.left
      onDelta?.({ _tag: "Restarted" })
      yield* Effect.sleep(delay)
    }
  })
