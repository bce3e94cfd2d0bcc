/**
 * The pipeline's own fibers are never interrupted, so each call always reaches its outcome. User code runs in a fiber
 * of its own under `supervise`, and stopping a call interrupts only that.
 */
import * as Cause from "effect/Cause"
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import * as Runtime from "effect/Runtime"
import * as RuntimeFlags from "effect/RuntimeFlags"

/** Whether a cause holds more than interrupts. */
export const isFault = (cause: Cause.Cause<unknown>): boolean => Cause.isFailure(cause) || Cause.isDie(cause)

/** The stop switch of one call. */
export class Control {
  stopped = false
  private wake: (() => void) | undefined

  constructor(readonly cleanupMillis: number) {}

  stop(): void {
    this.stopped = true
    this.wake?.()
  }

  /** Waits until the callback given to `register` is called, or the call is stopped. */
  until(register: (done: () => void) => void): Effect.Effect<void> {
    return Effect.async((resume) => {
      this.wake = () => resume(Effect.void)
      if (this.stopped) this.wake()
      else register(this.wake)
    })
  }
}

export interface Supervised<A, E> {
  /** The work's real exit, even if it raced with a stop or the deadline. */
  readonly exit: Exit.Exit<A, E>
  readonly timedOut: boolean
}

/** Waits for `fiber` to end, for `millis` to pass, or for `control` to be stopped. */
const watch = (fiber: Fiber.RuntimeFiber<unknown, unknown>, millis: number, control: Control): Effect.Effect<void> =>
  Effect.flatMap(Effect.fork(Effect.interruptible(Effect.sleep(millis))), (timer) =>
    Effect.zipRight(
      control.until((done) => {
        fiber.addObserver(done)
        timer.addObserver(done)
      }),
      Fiber.interrupt(timer)
    )
  )

/** Long enough for an async function that awaits nothing slow to settle, and for its fiber to see that. */
const microtasks = Effect.async<void>((resume) => {
  const hop = (left: number): void =>
    void Promise.resolve().then(() => (left === 0 ? resume(Effect.void) : hop(left - 1)))
  hop(4)
})

const halt = <A, E>(fiber: Fiber.RuntimeFiber<A, E>, control: Control): Effect.Effect<Supervised<A, E>> =>
  Effect.gen(function* () {
    const timedOut = !control.stopped
    yield* Fiber.interruptFork(fiber)
    yield* watch(fiber, control.cleanupMillis, new Control(0))
    const exit = fiber.unsafePoll()
    if (exit !== null) return { exit, timedOut }
    yield* Effect.logWarning(
      `A tool was still running ${control.cleanupMillis} ms after its interrupt, and was left behind.`
    )
    return { exit: Exit.failCause(Cause.interrupt(fiber.id())), timedOut }
  })

/** Runs `work` until it ends, `millis` pass or the call is stopped, and then waits for its finalizers. */
export const supervise = <A, E>(
  control: Control,
  millis: number,
  work: Effect.Effect<A, E>
): Effect.Effect<Supervised<A, E>> =>
  Effect.withFiberRuntime((parent, { runtimeFlags }) => {
    if (control.stopped) return Effect.succeed({ exit: Exit.interrupt(parent.id()), timedOut: false })
    const clock = Context.get(parent.currentDefaultServices, Clock.Clock)
    const deadline = clock.unsafeCurrentTimeMillis() + millis
    // Not a child, so that work which cannot be interrupted does not keep this fiber from ending. And it starts at
    // once, so that work which waits for nothing, or only for a settled promise, needs no timer.
    const runtime = Runtime.make({
      context: parent.currentContext,
      fiberRefs: parent.getFiberRefs(),
      runtimeFlags: RuntimeFlags.enable(runtimeFlags, RuntimeFlags.Interruption)
    })
    const fiber = Runtime.runFork(runtime, work)
    const unlessEnded = (next: () => Effect.Effect<Supervised<A, E>>): Effect.Effect<Supervised<A, E>> => {
      const exit = fiber.unsafePoll()
      return exit === null ? next() : Effect.succeed({ exit, timedOut: false })
    }
    const wait = (): Effect.Effect<Supervised<A, E>> => {
      const left = Math.min(millis, deadline - clock.unsafeCurrentTimeMillis())
      return Effect.flatMap(watch(fiber, left, control), () => unlessEnded(() => halt(fiber, control)))
    }
    return unlessEnded(() => Effect.flatMap(microtasks, () => unlessEnded(wait)))
  })

/**
 * Runs `work` where no interrupt reaches it. An interrupt of the caller calls `stop`, and waits for `work` to end.
 * `restore` comes from the `Effect.uninterruptibleMask` that this must run in.
 */
export const shield = <A>(
  work: Effect.Effect<A>,
  stop: () => void,
  restore: <X>(effect: Effect.Effect<X>) => Effect.Effect<X>
): Effect.Effect<A> =>
  Effect.flatMap(Effect.fork(work), (fiber) =>
    Effect.flatten(Effect.onInterrupt(restore(Fiber.await(fiber)), () => (stop(), Fiber.await(fiber))))
  )
