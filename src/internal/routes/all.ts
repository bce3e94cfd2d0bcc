/** `Batch.all`. */
import * as Effect from "effect/Effect"
import { isFault } from "../base/index.ts"
import type { Options } from "../contract/Batch.ts"
import { currentSession } from "../control/index.ts"
import { Session, settingsOf } from "../pipeline/index.ts"
import type { Work } from "../tools/index.ts"
import { collect, conclude } from "./members.ts"

export const runAll = (given: ReadonlyArray<Work> | Readonly<Record<string, Work>>, options?: Options): Work =>
  Effect.suspend(() => {
    // A member may handle its call's failure, so it is the member's own end that counts for `failFast`.
    const session = new Session({ ...settingsOf(options), failFast: false })
    const stopOnFault = Effect.onError((cause) => Effect.sync(() => isFault(cause) && session.stop()))
    const members = Object.values(given).map((member) => (options?.failFast === true ? stopOnFault(member) : member))
    const keys = Array.isArray(given) ? undefined : Object.keys(given)
    const exits = Effect.locally(collect(members), currentSession, session)
    return Effect.flatMap(exits, (ended) => conclude({ exits: ended, keys, outcomes: session.outcomes }))
  })
