/** Wrappers for a tool. Each gives a new tool. Of `use`, `retry` and `provide`, the last applied is the outermost. */
import type * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import { dual } from "effect/Function"
import type * as Layer from "effect/Layer"
import * as Schedule from "effect/Schedule"
import { quote } from "./internal/base/index.ts"
import type { Any, Gate, Invocation, Tool } from "./internal/contract/Tool.ts"
import { alwaysAsk, definitionOf, gated, type Middleware, revise, wrap } from "./internal/tools/index.ts"

/**
 * Runs a handler again after a typed failure or a rejected promise, for as long as `schedule` and the tool's deadline
 * allow. Defects of an Effect handler and interruptions are not retried.
 *
 * Throws a `TypeError` for a tool that is neither `readOnly` nor `idempotent`.
 */
export const retry: {
  <E, X, R2>(
    schedule: Schedule.Schedule<X, NoInfer<E>, R2>
  ): <Name extends string, I, O, R, G extends Gate = never>(
    self: Tool<Name, I, O, E, R, G>
  ) => Tool<Name, I, O, E, R | R2, G>
  <Name extends string, I, O, E, R, X, R2, G extends Gate = never>(
    self: Tool<Name, I, O, E, R, G>,
    schedule: Schedule.Schedule<X, NoInfer<E>, R2>
  ): Tool<Name, I, O, E, R | R2, G>
} = dual(2, (self: Any, schedule: Schedule.Schedule<unknown>) => {
  if (!Schedule.isSchedule(schedule)) throw new TypeError("Tool.retry takes a Schedule, such as Schedule.recurs(3).")
  if (!self.idempotent) {
    throw new TypeError(
      `Tool.retry could repeat a side effect of ${quote(self.name)}. ` +
        "If a call is safe to repeat, give the tool `readOnly: true` or `idempotent: true`."
    )
  }
  return wrap(self, (next) => Effect.retry(next, schedule))
})

/** Makes a call run alone in its batch: it waits for the earlier calls, and the later ones wait for it. */
export const exclusive = <T extends Any>(self: T): T => revise(self, { exclusive: true })

type LockKey<I> = (input: I) => string | ReadonlyArray<string>

/**
 * Makes calls that share a key run one at a time, whichever tool they are for: in call order within a batch, and in
 * order of arrival across the process. An Effect handler that holds a key may call a tool that needs it.
 */
export const lockBy: {
  <I>(
    key: LockKey<I>
  ): <Name extends string, O, E, R, G extends Gate = never>(
    self: Tool<Name, I, O, E, R, G>
  ) => Tool<Name, I, O, E, R, G>
  <Name extends string, I, O, E, R, G extends Gate = never>(
    self: Tool<Name, I, O, E, R, G>,
    key: LockKey<I>
  ): Tool<Name, I, O, E, R, G>
} = dual(2, (self: Any, key: LockKey<unknown>) => revise(self, { locks: [...definitionOf(self).locks, key] }))

/**
 * Wraps the handler, inside the deadline. `next` runs it; running `next` twice is a defect unless the tool is safe to
 * repeat. What the middleware fails with becomes the `reason` of a `ToolExecutionError`.
 */
export const use: {
  <I, O, E, R, E2, R2>(
    middleware: (next: Effect.Effect<O, E, R>, call: Invocation<I>) => Effect.Effect<NoInfer<O>, E2, R2>
  ): <Name extends string, G extends Gate = never>(self: Tool<Name, I, O, E, R, G>) => Tool<Name, I, O, E2, R2, G>
  <Name extends string, I, O, E, R, E2, R2, G extends Gate = never>(
    self: Tool<Name, I, O, E, R, G>,
    middleware: (next: Effect.Effect<O, E, R>, call: Invocation<I>) => Effect.Effect<NoInfer<O>, E2, R2>
  ): Tool<Name, I, O, E2, R2, G>
} = dual(2, (self: Any, middleware: Middleware) => wrap(self, middleware))

/**
 * Gives a tool its services. A `Layer` is built for each call and released after it; to share one instance between
 * calls, pass a `Context` or provide the layer around the batch.
 */
export const provide: {
  <S, E2 = never, R2 = never>(
    services: Layer.Layer<S, E2, R2> | Context.Context<S>
  ): <Name extends string, I, O, E, R, G extends Gate = never>(
    self: Tool<Name, I, O, E, R, G>
  ) => Tool<Name, I, O, E | E2, Exclude<R, S> | R2, G>
  <Name extends string, I, O, E, R, S, E2 = never, R2 = never, G extends Gate = never>(
    self: Tool<Name, I, O, E, R, G>,
    services: Layer.Layer<S, E2, R2> | Context.Context<S>
  ): Tool<Name, I, O, E | E2, Exclude<R, S> | R2, G>
} = dual(2, (self: Any, services: Layer.Layer<never>) => wrap(self, (next) => Effect.provide(next, services)))

/** Makes every call wait for the `Approver`. No allow rule and no earlier approval clears it. */
export const requireApproval = <Name extends string, I, O, E, R, G extends Gate = never>(
  self: Tool<Name, I, O, E, R, G>
): Tool<Name, I, O, E, R, "asks"> => gated(self, alwaysAsk)
