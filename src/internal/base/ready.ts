/**
 * Most stages of most calls have nothing to wait for, and each step of a fiber costs more than such a stage. So a stage
 * does its work when it is called, and gives an effect only for what is left. Call one only when its time has come.
 */
import * as Effect from "effect/Effect"
import type * as Exit from "effect/Exit"

/** Whether `effect` is an `Effect.succeed`. */
export const isDone = <A, E, R>(effect: Effect.Effect<A, E, R>): effect is Exit.Success<A, E> =>
  Reflect.get(effect, "_tag") === "Success"

/** `Effect.flatMap`, at once if it can be. */
export const after = <A, B>(effect: Effect.Effect<A>, next: (value: A) => Effect.Effect<B>): Effect.Effect<B> =>
  isDone(effect) ? next(effect.value) : Effect.flatMap(effect, next)

/** `Effect.map`, at once if it can be. */
export const mapped = <A, B>(effect: Effect.Effect<A>, next: (value: A) => B): Effect.Effect<B> =>
  isDone(effect) ? Effect.succeed(next(effect.value)) : Effect.map(effect, next)
