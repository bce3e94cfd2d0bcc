/** Runs a batch's calls. A lane takes one call after another, so a call that waits for nothing needs no fiber. */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type { Entered } from "./dispatch.ts"
import { collect } from "./members.ts"
import { isDone } from "./ready.ts"
import type { Surroundings } from "./surroundings.ts"

/** After this many calls in a row a lane yields, so that an interrupt and other fibers get their turn. */
const maxStretch = 256

/** `width` is the most calls that can be waiting for something at once. */
export const runInLanes = (entered: ReadonlyArray<Entered>, width: number, here: Surroundings): Effect.Effect<void> => {
  let taken = 0
  const lane = (): Effect.Effect<void> => {
    for (let stretch = 0; taken < entered.length; stretch++) {
      const rest = stretch < maxStretch ? entered[taken++]!.start(here) : Effect.yieldNow()
      if (!isDone<unknown, never, never>(rest)) return Effect.flatMap(rest, lane)
    }
    return Effect.void
  }
  const first = lane()
  const more = Math.min(width - 1, entered.length - taken)
  if (more === 0) return first
  const lanes = [first, ...Array.from({ length: more }, () => Effect.suspend(lane))]
  // A lane gives no failure of a call, only a defect of the pipeline itself.
  return Effect.flatMap(collect(lanes), (exits) => Effect.orDie(Effect.asVoid(exits.find(Exit.isFailure) ?? Exit.void)))
}
