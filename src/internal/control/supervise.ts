/** Runs user code in a fiber of its own, so that a stop or a deadline interrupts only that, and never the pipeline. */
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import * as FiberId from "effect/FiberId"
import * as Runtime from "effect/Runtime"
import { StopSwitch } from "./stop-switch.ts"
import { setAlarm, type Surroundings } from "./surroundings.ts"

/** On whose behalf the code runs. */
export interface Supervisor {
  readonly stopSwitch: StopSwitch
  readonly surroundings: Surroundings
  /** How long to wait for the finalizers of interrupted code. */
  readonly cleanupMillis: number
}

export interface Supervised<A, E> {
  /** The work's real exit, even if it raced with a stop or the deadline. */
  readonly exit: Exit.Exit<A, E>
  readonly timedOut: boolean
}

/** Waits for `fiber` to end, for `millis` to pass, or for a stop. Then goes on with the exit, if there is one by then. */
const watch = <A, E, Next>(
  fiber: Fiber.RuntimeFiber<A, E>,
  millis: number,
  { stopSwitch, surroundings }: Supervisor,
  next: (exit: Exit.Exit<A, E> | null) => Effect.Effect<Next>
): Effect.Effect<Next> => {
  let cancelAlarm: (() => void) | undefined
  const woken = stopSwitch.until((done) => {
    cancelAlarm = setAlarm(surroundings, millis, done)
    fiber.addObserver(done)
  })
  return Effect.flatMap(woken, () => {
    cancelAlarm?.()
    return next(fiber.unsafePoll())
  })
}

/** Long enough for an async function that awaits nothing slow to settle, and for its fiber to see that. */
const aFewMicrotasks = Effect.async<void>((resume) => {
  const hop = (left: number): void => queueMicrotask(() => (left === 0 ? resume(Effect.void) : hop(left - 1)))
  hop(4)
})

/** Interrupts work that has been stopped or has run out of time, and waits for its finalizers. */
const halt = <A, E>(fiber: Fiber.RuntimeFiber<A, E>, supervisor: Supervisor): Effect.Effect<Supervised<A, E>> =>
  Effect.gen(function* () {
    const { cleanupMillis, stopSwitch } = supervisor
    yield* aFewMicrotasks
    const justInTime = fiber.unsafePoll()
    if (justInTime !== null) return { exit: justInTime, timedOut: false }
    const timedOut = !stopSwitch.stopped
    yield* Fiber.interruptFork(fiber)
    const exit = yield* watch(fiber, cleanupMillis, { ...supervisor, stopSwitch: new StopSwitch() }, Effect.succeed)
    if (exit !== null) return { exit, timedOut }
    const warning = `A tool was still running ${cleanupMillis} ms after its interrupt, and was left behind.`
    // A logger that throws must not cost the call its outcome.
    yield* Effect.exit(Effect.logWarning(warning))
    return { exit: Exit.interrupt(fiber.id()), timedOut }
  })

/** Starts `work`, and waits until it ends, `millis` pass or the call is stopped, and then for its finalizers. */
export const supervise = <A, E>(
  supervisor: Supervisor,
  millis: number,
  work: Effect.Effect<A, E>
): Effect.Effect<Supervised<A, E>> =>
  Effect.suspend(() => {
    const { stopSwitch, surroundings } = supervisor
    if (stopSwitch.stopped) return Effect.succeed({ exit: Exit.interrupt(FiberId.none), timedOut: false })
    const began = surroundings.clock.unsafeCurrentTimeMillis()
    // Not a child, so that work which cannot be interrupted does not keep the pipeline's fiber from ending.
    const fiber = Runtime.runFork(surroundings.runtime, work)
    const atOnce = fiber.unsafePoll()
    if (atOnce !== null) return Effect.succeed({ exit: atOnce, timedOut: false })
    const spent = Math.max(0, surroundings.clock.unsafeCurrentTimeMillis() - began)
    return watch(fiber, millis - spent, supervisor, (exit) =>
      exit === null ? halt(fiber, supervisor) : Effect.succeed({ exit, timedOut: false })
    )
  })

/** What came of a schema. Like any user code, it can throw, be stopped or run out of time. */
export type Applied<A, E> = Supervised<Either.Either<A, E>, never>

/** Runs a schema, and goes on with `next`. Only a schema that gives an effect needs a fiber and the deadline. */
export const superviseSchema = <A, E, Next, NextError>(
  supervisor: Supervisor,
  deadline: Duration.Duration,
  check: () => Either.Either<A, E> | Effect.Effect<Either.Either<A, E>>,
  next: (applied: Applied<A, E>) => Effect.Effect<Next, NextError>
): Effect.Effect<Next, NextError> => {
  const tried = Either.try(check)
  if (Either.isLeft(tried)) return next({ exit: Exit.die(tried.left), timedOut: false })
  const result = tried.right
  if (!Either.isEither(result)) return Effect.flatMap(supervise(supervisor, Duration.toMillis(deadline), result), next)
  // `isEither` cannot narrow a union of an Either and an Effect, since every Either is an Effect.
  return next({ exit: Exit.succeed(result as Either.Either<A, E>), timedOut: false })
}
