/** Runs a batch's calls. A lane takes one call after another, so a call that waits for nothing needs no fiber. */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { isDone } from "../base/index.ts"
import type { Surroundings } from "../control/index.ts"
import type { Entered } from "./dispatch.ts"
import { collect } from "./members.ts"

/** After this many calls in a row a lane yields, so that an interrupt and other fibers get their turn. */
const maxStretch = 256

/** `width` is how many lanes there are, until a call waits without holding a slot. */
export const runInLanes = (entered: ReadonlyArray<Entered>, width: number, here: Surroundings): Effect.Effect<void> => {
  let taken = 0
  let wide = width === Infinity
  const beside = (first: Effect.Effect<void>, wanted: number): Effect.Effect<void> => {
    const more = Math.min(wanted, entered.length - taken)
    if (more === 0) return first
    const lanes = [first, ...Array.from({ length: more }, () => Effect.suspend(lane))]
    // A lane gives no failure of a call, only a defect of the pipeline itself.
    return Effect.flatMap(collect(lanes), (exits) =>
      Effect.orDie(Effect.asVoid(exits.find(Exit.isFailure) ?? Exit.void))
    )
  }
  const lane = (): Effect.Effect<void> => {
    for (let stretch = 0; taken < entered.length; stretch++) {
      if (stretch === maxStretch) return Effect.flatMap(Effect.yieldNow(), lane)
      const { call, start } = entered[taken++]!
      const rest = start(here)
      if (isDone(rest)) continue
      if (wide || call.place.state === "running") return Effect.flatMap(rest, lane)
      // Such as one with an asynchronous schema. It must not keep a later call from a free slot.
      wide = true
      return beside(Effect.flatMap(rest, lane), Infinity)
    }
    return Effect.void
  }
  const first = lane()
  return beside(first, width - 1)
}
