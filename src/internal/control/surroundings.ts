/** What calls take from the fiber that makes them. A batch reads it once, for all its calls. */
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as DefaultServices from "effect/DefaultServices"
import * as Effect from "effect/Effect"
import type * as Fiber from "effect/Fiber"
import * as FiberId from "effect/FiberId"
import * as FiberRef from "effect/FiberRef"
import { globalValue } from "effect/GlobalValue"
import type * as MetricLabel from "effect/MetricLabel"
import * as Runtime from "effect/Runtime"
import * as RuntimeFlags from "effect/RuntimeFlags"
import * as Tracer from "effect/Tracer"
import type { Session } from "../pipeline/index.ts"

/** The session of the enclosing `Batch.all`, which `Tool.call` joins. */
export const currentSession: FiberRef.FiberRef<Session | undefined> = globalValue("effect-toolcall/session", () =>
  FiberRef.unsafeMake<Session | undefined>(undefined)
)

export interface Surroundings {
  /** For user code. */
  readonly runtime: Runtime.Runtime<never>
  readonly clock: Clock.Clock
  /** False under Effect's default tracer, which sends spans nowhere. */
  readonly traced: boolean
  readonly labels: ReadonlyArray<MetricLabel.MetricLabel>
  readonly arrivedNanos: bigint
}

const liveClock = Context.get(DefaultServices.liveServices, Clock.Clock)
const defaultTracer = Context.get(DefaultServices.liveServices, Tracer.Tracer)

const read = (fiber: Fiber.RuntimeFiber<unknown, unknown>, flags: RuntimeFlags.RuntimeFlags): Surroundings => {
  const clock = Context.get(fiber.currentDefaultServices, Clock.Clock)
  const runtime = Runtime.make({
    context: fiber.currentContext,
    fiberRefs: fiber.getFiberRefs(),
    runtimeFlags: RuntimeFlags.enable(flags, RuntimeFlags.Interruption)
  })
  return {
    // A handler's own calls must not queue behind the call that waits for them.
    runtime:
      fiber.getFiberRef(currentSession) === undefined
        ? runtime
        : Runtime.setFiberRef(runtime, currentSession, undefined),
    clock,
    traced: fiber.currentTracer !== defaultTracer,
    labels: fiber.getFiberRef(FiberRef.currentMetricLabels),
    arrivedNanos: clock.unsafeCurrentTimeNanos()
  }
}

export const inSurroundings = <A, E>(use: (here: Surroundings) => Effect.Effect<A, E>): Effect.Effect<A, E> =>
  Effect.withFiberRuntime((fiber, { runtimeFlags }) => use(read(fiber, runtimeFlags)))

/** Calls `ring` after `millis`, and gives a function that cancels that. Only a test's clock needs a fiber for it. */
export const setAlarm = ({ clock, runtime }: Surroundings, millis: number, ring: () => void): (() => void) => {
  if (clock !== liveClock) {
    const fiber = Runtime.runFork(runtime, Effect.map(Effect.sleep(millis), ring))
    return () => fiber.unsafeInterruptAsFork(FiberId.none)
  }
  // A longer timer would ring at once. This one never does, but keeps the process alive.
  const timer = millis < 2 ** 31 ? setTimeout(ring, millis) : setInterval(() => {}, 2 ** 31 - 1)
  return () => clearTimeout(timer)
}
