/** A run's outcomes and result, with the types of its job. */
import * as Effect from "effect/Effect"
import { finalAnswer } from "../../agent/internal/offer.ts"
import { lookUp } from "../../internal/lookup.ts"
import { decodeStored, restore } from "../../internal/stored-outcome.ts"
import type { Outcome } from "../../Outcome.ts"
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
export const resultOf = (job: Definition, row: Row, journal: Journal): Effect.Effect<unknown, unknown> => {
  const ending: Ending | null = row.status === "Cancelled" ? null : JSON.parse(row.ending!)
  const transcript = transcriptOf(journal)
  const run = { ...transcript, runId: row.id }
  if (ending === null && "messages" in inputOf(journal)) return Effect.fail(new RunCancelled(run))
  if (ending === null || ending._tag === "Settled") return outcomesOf(job, row, journal)
  if (ending._tag !== "Done") return failureOf(ending, run, restoreAll(job, stepsOf(journal).at(-1)?.calls ?? []))
  const output =
    ending.output === undefined ? Effect.void : decodeStored(lookUp(job.offered, finalAnswer), "input", ending.output)
  return Effect.map(output, (value) => ({ ...ending, ...transcript, output: value }))
}
