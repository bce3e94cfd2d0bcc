/** What providers need in order to hold a connection, and to say why it failed. */
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import type * as Scope from "effect/Scope"
import { messageOf } from "../internal/base/index.ts"
import { ModelConfigError, ModelNetworkError } from "./ModelError.ts"
import { safeLine, type Secret } from "./secrets.ts"

/** Aborts when the scope closes, which ends a request that is still open. */
export const scopedSignal: Effect.Effect<AbortSignal, never, Scope.Scope> = Effect.map(
  Effect.acquireRelease(
    Effect.sync(() => new AbortController()),
    (controller) => Effect.sync(() => controller.abort())
  ),
  ({ signal }) => signal
)

/** `fetch` says only "fetch failed", and keeps the reason as the cause. */
const describe = (thrown: unknown, secrets: ReadonlyArray<Secret>): string => {
  const own = messageOf(thrown)
  const cause = Predicate.hasProperty(thrown, "cause") && thrown.cause !== undefined ? messageOf(thrown.cause) : ""
  return safeLine(own.includes(cause) ? own : `${own}: ${cause}`, secrets)
}

/** The failure for what was thrown while a request was sent, or its reply read. */
export const connectionFailed = (thrown: unknown, secrets: ReadonlyArray<Secret>): ModelNetworkError =>
  new ModelNetworkError({ message: `The connection to the model failed: ${describe(thrown, secrets)}` })

/** The failure for what was thrown before anything was sent. */
export const cannotRequest = (thrown: unknown, secrets: ReadonlyArray<Secret>): ModelConfigError =>
  new ModelConfigError({ message: `The request could not be made: ${describe(thrown, secrets)}` })
