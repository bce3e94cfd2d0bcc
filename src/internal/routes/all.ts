/** `Batch.all`. */
import * as Effect from "effect/Effect"
import { isFault } from "../base/index.ts"
import type { Options } from "../contract/Batch.ts"
import { settingsOf } from "../pipeline/index.ts"
import { enclosingIntake } from "./enclosing.ts"
import { Intake } from "./intake.ts"
import { collect, conclude } from "./members.ts"

type Any<R> = Effect.Effect<unknown, unknown, R>

export const runAll = <R>(
  given: ReadonlyArray<Any<R>> | Readonly<Record<string, Any<R>>>,
  options?: Options<unknown>
): Any<R> =>
  Effect.suspend(() => {
    // A member may handle its call's failure, so it is the member's own end that counts for `failFast`.
    const intake = new Intake({ settings: { ...settingsOf(options), failFast: false } })
    const stopOnFault = Effect.onError((cause) =>
      isFault(cause) ? Effect.sync(() => intake.group.stop()) : Effect.void
    )
    const members = Object.values(given).map((member) => (options?.failFast === true ? stopOnFault(member) : member))
    const keys = Array.isArray(given) ? undefined : Object.keys(given)
    // A member can be any effect, so the limit is the queue's alone.
    const collected = Effect.locally(collect(members, members.length), enclosingIntake, intake)
    return Effect.flatMap(collected, (exits) => conclude({ exits, keys, outcomes: intake.outcomes }))
  })
