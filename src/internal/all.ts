/** `Batch.all`. */
import * as Effect from "effect/Effect"
import type { Options } from "../Batch.ts"
import type { Work } from "./definition.ts"
import { collect, conclude } from "./members.ts"
import { currentSession, Session } from "./session.ts"
import { settingsOf } from "./settings.ts"

export const runAll = (given: ReadonlyArray<Work> | Readonly<Record<string, Work>>, options?: Options): Work =>
  Effect.suspend(() => {
    const session = new Session(settingsOf(options))
    const keys = Array.isArray(given) ? undefined : Object.keys(given)
    const exits = Effect.locally(collect(Object.values(given)), currentSession, session)
    return Effect.flatMap(exits, (ended) => conclude({ exits: ended, keys, outcomes: session.outcomes }))
  })
