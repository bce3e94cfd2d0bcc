/**
 * The pipeline's own fibers are never interrupted, so each call always reaches its outcome. User code runs in a fiber
 * of its own under `supervise`, and stopping a call interrupts only that.
 */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import * as FiberId from "effect/FiberId"
import * as Runtime from "effect/Runtime"
import { isDone } from "../base/index.ts"
import { inSurroundings, setAlarm, type Surroundings } from "./surroundings.ts"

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

/** A call that has begun its way through the pipeline. */
type Supervisor = Control & { readonly here: Surroundings }

/** Waits for `fiber` to end, for `millis` to pass, or for `control` to be stopped. */
const watch = <A>(
  fiber: Fiber.RuntimeFiber<unknown, unknown>,
  millis: number,
  control: Control,
  here: Surroundings,
  next: () => Effect.Effect<A>
): Effect.Effect<A> => {
  let cancel: (() => void) | undefined
  const woken = control.until((done) => {
    cancel = setAlarm(here, millis, done)
    fiber.addObserver(done)
  })
  return Effect.flatMap(woken, () => (cancel?.(), next()))
}

/** Long enough for an async function that awaits nothing slow to settle, and for its fiber to see that. */
const microtasks = Effect.async<void>((resume) => {
  const hop = (left: number): void =>
    void Promise.resolve().then(() => (left === 0 ? resume(Effect.void) : hop(left - 1)))
  hop(4)
})

const unlessEnded = <A, E>(
  fiber: Fiber.RuntimeFiber<A, E>,
  timedOut: boolean,
  next: () => Effect.Effect<Supervised<A, E>>
): Effect.Effect<Supervised<A, E>> => {
  const exit = fiber.unsafePoll()
  return exit === null ? next() : Effect.succeed({ exit, timedOut })
}

const halt = <A, E>(
  fiber: Fiber.RuntimeFiber<A, E>,
  { cleanupMillis, here, stopped }: Supervisor
): Effect.Effect<Supervised<A, E>> => {
  const leave = (): Effect.Effect<Supervised<A, E>> =>
    Effect.as(
      Effect.logWarning(`A tool was still running ${cleanupMillis} ms after its interrupt, and was left behind.`),
      {
        exit: Exit.interrupt(fiber.id()),
        timedOut: !stopped
      }
    )
  return Effect.zipRight(
    Fiber.interruptFork(fiber),
    watch(fiber, cleanupMillis, new Control(0), here, () => unlessEnded(fiber, !stopped, leave))
  )
}

/** A handler starts on its caller's stack, so tools that call tools must now and then begin on a new one. */
const maxDepth = 32
let depth = 0

const fork = <A, E>({ runtime }: Surroundings, work: Effect.Effect<A, E>): Fiber.RuntimeFiber<A, E> => {
  depth++
  try {
    return Runtime.runFork(runtime, work, depth > maxDepth ? { immediate: false } : undefined)
  } finally {
    depth--
  }
}

/** Starts `work`, and waits until it ends, `millis` pass or the call is stopped, and then for its finalizers. */
export const supervise = <A, E>(
  call: Supervisor,
  millis: number,
  work: Effect.Effect<A, E>
): Effect.Effect<Supervised<A, E>> => {
  if (call.stopped) return Effect.succeed({ exit: Exit.interrupt(FiberId.none), timedOut: false })
  const { here } = call
  const began = here.clock.unsafeCurrentTimeMillis()
  // Not a child, so that work which cannot be interrupted does not keep the pipeline's fiber from ending.
  const fiber = fork(here, work)
  return unlessEnded(fiber, false, () =>
    watch(fiber, Math.min(millis, millis + began - here.clock.unsafeCurrentTimeMillis()), call, here, () =>
      unlessEnded(fiber, false, () =>
        Effect.flatMap(microtasks, () => unlessEnded(fiber, false, () => halt(fiber, call)))
      )
    )
  )
}

/**
 * Runs what `start` gives where no interrupt reaches it. An interrupt of the caller calls `stop`, and waits for it to
 * end. `restore` comes from the `Effect.uninterruptibleMask` that this must run in.
 */
export const shield = <A>(
  start: (here: Surroundings) => Effect.Effect<A>,
  stop: () => void,
  restore: <X>(effect: Effect.Effect<X>) => Effect.Effect<X>
): Effect.Effect<A> =>
  inSurroundings((here) => {
    const rest = start(here)
    if (isDone(rest)) return rest
    return Effect.flatMap(Effect.fork(rest), (fiber) =>
      Effect.flatten(Effect.onInterrupt(restore(Fiber.await(fiber)), () => (stop(), Fiber.await(fiber))))
    )
  })
