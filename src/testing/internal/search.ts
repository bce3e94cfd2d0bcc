/** Looks for the smallest input that shows a problem. A test gives what it found, or `undefined`. */
import * as Array from "effect/Array"
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as fc from "effect/FastCheck"
import * as Fiber from "effect/Fiber"
import * as Runtime from "effect/Runtime"

type Test<A, Found, E, R> = (input: A) => Effect.Effect<Found | undefined, E, R>

/** fast-check's search, with an Effect as its property. If the test itself fails, the search ends with that failure. */
export const search = <A, Found, E, R>(
  arbitrary: fc.Arbitrary<A>,
  parameters: Pick<fc.Parameters<[A]>, "numRuns" | "path" | "seed">,
  test: Test<A, Found, E, R>
): Effect.Effect<Found | undefined, E, R> =>
  Effect.gen(function* () {
    const runtime = yield* Effect.runtime<R>()
    let running: Fiber.RuntimeFiber<Found | undefined, E> | undefined
    let smallest: Found | undefined
    let failure: Cause.Cause<E> | undefined
    const holds = async (input: A): Promise<boolean> => {
      if (failure !== undefined) return true
      running = Runtime.runFork(
        runtime,
        Effect.suspend(() => test(input))
      )
      const exit = await Effect.runPromise(Fiber.await(running))
      if (Exit.isFailure(exit)) failure = exit.cause
      if (Exit.isFailure(exit) || exit.value === undefined) return true
      // Shrinking only ever moves to a smaller input that also fails.
      smallest = exit.value
      return false
    }
    const giveUp = (): Effect.Effect<unknown> => {
      failure = Cause.empty
      return running === undefined ? Effect.void : Fiber.interrupt(running)
    }
    const checked = Effect.promise(() => fc.check(fc.asyncProperty(arbitrary, holds), parameters))
    yield* Effect.onInterrupt(checked, giveUp)
    return failure === undefined ? smallest : yield* Effect.failCause(failure)
  })

/**
 * Shrinks the input at `index` of `fc.sample(arbitrary, { seed })`, for which `found` was found. That input is not tried
 * again, since its first try may have changed what it would do.
 */
export const shrinkSample = <A, Found, E, R>(
  arbitrary: fc.Arbitrary<A>,
  { found, index, seed }: { readonly found: Found; readonly index: number; readonly seed: number },
  test: Test<A, Found, E, R>
): Effect.Effect<Found, E, R> =>
  Effect.suspend(() => {
    const known = [found]
    const testAnew: Test<A, Found, E, R> = (input) => (known.length > 0 ? Effect.succeed(known.pop()) : test(input))
    return Effect.map(search(arbitrary, { numRuns: 1, path: String(index), seed }, testAnew), (last) => last ?? found)
  })

type Steps<Call> = ReadonlyArray<ReadonlyArray<Call>>

const withoutOneCall = <Call>(steps: Steps<Call>): Array<Steps<Call>> =>
  steps
    .flatMap((calls, step) => calls.map((_, call) => Array.replace(steps, step, Array.remove(calls, call))))
    .map((fewer) => fewer.filter((calls) => calls.length > 0))
    .filter((fewer) => fewer.length > 0)

/** Leaves out one call after another, for as long as the problem stays. */
export const shrinkSteps = <Call, Found extends { readonly steps: Steps<Call> }, E, R>(
  found: Found,
  test: Test<Steps<Call>, Found, E, R>
): Effect.Effect<Found, E, R> =>
  Effect.gen(function* () {
    for (const fewer of withoutOneCall(found.steps)) {
      const smaller = yield* test(fewer)
      if (smaller !== undefined) return yield* shrinkSteps(smaller, test)
    }
    return found
  })
