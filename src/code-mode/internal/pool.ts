/** Lends workers to runs. */
import * as Effect from "effect/Effect"
import { Runner } from "./runner.ts"

/** How many scripts may be open, each inside a call of the one before. */
export const maxNesting = 4

/** A thread's memory outside its heap creeps up with each WebAssembly instance that it makes, so it is replaced in time. */
const maxRuns = 500

/** Runs at most `size` scripts at once at each level of nesting. */
export class Pool {
  private readonly all = new Set<Runner>()
  private idle: Array<Runner> = []
  /** One for each level of nesting, so a script's tool never waits for the worker that the script holds. */
  private readonly permits: ReadonlyArray<Effect.Semaphore>
  private closed = false

  constructor(private readonly size: number) {
    this.permits = Array.from({ length: maxNesting }, () => Effect.unsafeMakeSemaphore(size))
    this.idle.push(this.spawn())
  }

  /** When `body` ends in any way, its script is stopped before the worker goes back. */
  use<A, E>(depth: number, body: (runner: Runner) => Effect.Effect<A, E>): Effect.Effect<A, E> {
    const lease = Effect.acquireUseRelease(
      Effect.sync(() => this.take()),
      (runner) =>
        runner.isReady
          ? body(runner)
          : Effect.flatMap(
              Effect.promise(() => runner.ready),
              () => body(runner)
            ),
      (runner) => Effect.async<void>((resume) => runner.cancel(() => resume(Effect.sync(() => this.give(runner)))))
    )
    return this.permits[depth]!.withPermits(1)(lease)
  }

  async close(): Promise<void> {
    this.closed = true
    await Promise.all([...this.all].map((runner) => runner.terminate()))
  }

  private get living(): number {
    for (const runner of this.all) if (runner.dead !== undefined) this.all.delete(runner)
    return this.all.size
  }

  private spawn(): Runner {
    const runner = new Runner()
    this.all.add(runner)
    if (this.closed) void runner.terminate()
    return runner
  }

  private take(): Runner {
    this.idle = this.idle.filter((runner) => runner.dead === undefined)
    // The one that has rested longest has its next VM made, but a spare may still be starting.
    const firstReady = this.idle.findIndex(({ isReady }) => isReady)
    const [runner = this.spawn()] = this.idle.splice(Math.max(0, firstReady), 1)
    runner.busy = true
    return runner
  }

  private give(runner: Runner): void {
    runner.busy = false
    if (runner.dead === undefined && runner.runs < maxRuns && this.idle.length <= this.size) this.idle.push(runner)
    else void runner.terminate()
    // A worker takes far longer to start than a script to run, so there is a spare for when one is ended.
    if (this.living <= this.size && this.idle.length < 2 && !this.closed) this.idle.push(this.spawn())
  }
}
