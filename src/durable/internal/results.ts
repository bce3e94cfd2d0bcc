/** A run's outcomes and result, with the types of its job. */
import * as Effect from "effect/Effect"
import { finalAnswer } from "../../agent/internal/index.ts"
import type { Outcome } from "../../internal/contract/index.ts"
import { decodeStored, restore } from "../../internal/journal/index.ts"
import { lookUp } from "../../internal/tools/index.ts"
import { RunCancelled } from "../failures.ts"
import { type Ending, failureOf } from "./ending.ts"
import type { Definition } from "./job.ts"
import { type Journal, openStatuses, type Row } from "./rows.ts"
import { inputOf, type Step, stepsOf, transcriptOf } from "./view.ts"

const restoreAll = ({ offered }: Definition, calls: Step["calls"]): Effect.Effect<Array<Outcome>> => {
  const names = offered.tools.map(({ name }) => name)
  return Effect.forEach(calls, ({ request, stored }) =>
    restore(stored, lookUp(offered, stored.toolName), request, names)
  )
}

export const outcomesOf = (job: Definition, row: Row, journal: Journal): Effect.Effect<Array<Outcome>> => {
  const isAgents = (name: string): boolean => lookUp(job.offered, name) !== lookUp(job.toolkit, name)
  const calls = stepsOf(journal).flatMap((step) => step.calls)
  return restoreAll(
    job,
    calls.filter(({ ended, stored }) => (ended || !openStatuses.includes(row.status)) && !isAgents(stored.toolName))
  )
}

/** For a run that has ended. */
export const resultOf = (job: Definition, row: Row, journal: Journal): Effect.Effect<unknown, unknown> =>
  Effect.gen(function* () {
    const ending: Ending | null = row.status === "Cancelled" ? null : JSON.parse(row.ending!)
    const outcomes = yield* outcomesOf(job, row, journal)
    if (ending?._tag === "Settled" || "calls" in inputOf(journal)) return outcomes
    const transcript = { ...transcriptOf(journal), outcomes }
    const run = { ...transcript, runId: row.id }
    if (ending === null) return yield* new RunCancelled(run)
    if (ending._tag !== "Done")
      return yield* failureOf(ending, run, restoreAll(job, stepsOf(journal).at(-1)?.calls ?? []))
    const output =
      ending.output === undefined
        ? undefined
        : yield* decodeStored(lookUp(job.offered, finalAnswer), "input", ending.output)
    return { ...ending, ...transcript, output }
  })
