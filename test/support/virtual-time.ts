import { Clock, Duration, Effect } from "effect"

/**
 * Runs an effect on a clock that jumps to the next sleeper whenever nothing else can run. `TestClock` waits some real
 * milliseconds at each step, which is too slow for hundreds of runs.
 */
export const inVirtualTime = <A, E, R>(effect: Effect.Effect<A, E, R>) =>
  Effect.suspend(() => {
    let now = 0
    let running = true
    const sleepers = new Set<{ at: number; wake: () => void }>()
    const tick = () => {
      const [next] = [...sleepers].sort((a, b) => a.at - b.at)
      if (next !== undefined) {
        sleepers.delete(next)
        now = next.at
        next.wake()
      }
      if (running) setImmediate(tick)
    }
    setImmediate(tick)
    const clock: Clock.Clock = {
      [Clock.ClockTypeId]: Clock.ClockTypeId,
      unsafeCurrentTimeMillis: () => now,
      unsafeCurrentTimeNanos: () => BigInt(now) * 1_000_000n,
      currentTimeMillis: Effect.sync(() => now),
      currentTimeNanos: Effect.sync(() => BigInt(now) * 1_000_000n),
      sleep: (duration) =>
        Effect.async((resume) => {
          const sleeper = { at: now + Duration.toMillis(duration), wake: () => resume(Effect.void) }
          if (Duration.isFinite(duration)) sleepers.add(sleeper)
          return Effect.sync(() => sleepers.delete(sleeper))
        })
    }
    return Effect.ensuring(
      Effect.withClock(effect, clock),
      Effect.sync(() => (running = false))
    )
  })
