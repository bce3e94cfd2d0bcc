/** Gathers a session's requests, so that the approver sees them together. */
import * as Cause from "effect/Cause"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import * as Option from "effect/Option"
import * as Runtime from "effect/Runtime"
import { Approver } from "../contract/index.ts"
import type { Control } from "./supervise.ts"
import type { Surroundings } from "./surroundings.ts"

interface Asking {
  readonly index: number
  readonly request: Approver.Request
  readonly runtime: Runtime.Runtime<never>
  readonly done: () => void
  decision?: Approver.Decision | undefined
  round?: { readonly fiber: Fiber.RuntimeFiber<unknown>; waiting: number }
}

export class Approvals {
  private readonly gathered = new Set<Asking>()
  /** Calls that could still ask. */
  private expected = 0
  private open = 0
  private since = 0
  private total = 0

  expect(): void {
    this.expected++
  }

  /** One of the expected calls has asked, or will not. */
  arrive(): void {
    if (--this.expected > 0 || this.gathered.size === 0) return
    const askings = [...this.gathered].toSorted((a, b) => a.index - b.index)
    this.gathered.clear()
    const { runtime } = askings[0]!
    const decide = Option.match(Context.getOption(runtime.context, Approver), {
      onSome: (approver) => Effect.suspend(() => approver.decide(askings.map(({ request }) => request))),
      onNone: () =>
        Effect.as(Effect.logWarning("A call needs approval, and is denied because no Approver is provided."), [])
    })
    const answer = Effect.flatMap(Effect.exit(decide), (exit) => {
      askings.forEach((asking, i) => (asking.decision = Exit.isSuccess(exit) ? exit.value?.[i] : undefined))
      return Exit.isSuccess(exit) || Cause.isInterruptedOnly(exit.cause)
        ? Effect.void
        : Effect.logError("The approver failed.", exit.cause)
    })
    const round = {
      fiber: Runtime.runFork(runtime, answer),
      waiting: askings.length
    }
    for (const asking of askings) asking.round = round
    round.fiber.addObserver(() => askings.forEach(({ done }) => done()))
  }

  /** For how long, up to `now`, some call has waited for the approver. */
  waited(now: number): number {
    return this.total + (this.open > 0 ? now - this.since : 0)
  }

  /** `undefined` if the call was stopped, or the approver gave no answer. `arrived` must lead to `arrive`. */
  ask(
    control: Control & { readonly here: Surroundings },
    index: number,
    request: Approver.Request,
    arrived: () => void
  ): Effect.Effect<Approver.Decision | undefined> {
    return Effect.gen(this, function* () {
      const { clock, runtime } = control.here
      let asking: Asking | undefined
      if (this.open++ === 0) this.since = clock.unsafeCurrentTimeMillis()
      yield* control.until((done) => {
        this.gathered.add((asking = { index, request, runtime, done }))
        arrived()
      })
      if (--this.open === 0) this.total += clock.unsafeCurrentTimeMillis() - this.since
      if (asking === undefined) return undefined
      this.gathered.delete(asking)
      // The question is withdrawn once nobody waits for its answer.
      if (asking.round !== undefined && --asking.round.waiting === 0) yield* Fiber.interruptFork(asking.round.fiber)
      return asking.decision
    })
  }
}
