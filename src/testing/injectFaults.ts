/** Makes a toolkit unreliable, to test the code around it. */
import * as Effect from "effect/Effect"
import * as Random from "effect/Random"
import type * as Tool from "../internal/contract/Tool.ts"
import type { Toolkit } from "../internal/contract/Toolkit.ts"
import { assemble, wrap } from "../internal/tools/index.ts"

/** `"defect-after"` strikes once the handler has had its effect. The others strike in its place. */
export type Fault = "defect" | "defect-after" | "hang" | "interrupt"

const withFault = <A, E>(handler: Effect.Effect<A, E>, fault: Fault): Effect.Effect<A, E> => {
  const die = Effect.dieMessage("An injected fault.")
  switch (fault) {
    case "defect":
      return die
    case "defect-after":
      return Effect.zipRight(handler, die)
    case "hang":
      return Effect.never
    case "interrupt":
      return Effect.interrupt
  }
}

/**
 * Makes a share `rate` of a toolkit's calls go wrong, in the same order for the same `seed`. Its types stay the same,
 * since any tool can end in these ways. Defaults: a rate of 0.2, a seed of 1, and every fault but `"hang"`.
 */
export const injectFaults = <T extends Tool.Any>(
  toolkit: Toolkit<T>,
  options?: { readonly rate?: number; readonly seed?: number; readonly faults?: ReadonlyArray<Fault> }
): Toolkit<T> => {
  const { faults = ["defect", "defect-after", "interrupt"], rate = 0.2, seed = 1 } = options ?? {}
  const random = Random.make(seed)
  const strike = <A, E>(next: Effect.Effect<A, E>): Effect.Effect<A, E> =>
    Effect.flatMap(random.next, (draw) => {
      const fault = draw < rate ? faults[Math.floor((draw / rate) * faults.length)] : undefined
      return fault === undefined ? next : withFault(next, fault)
    })
  return assemble(toolkit.tools.map((tool) => wrap(tool, strike)))
}
