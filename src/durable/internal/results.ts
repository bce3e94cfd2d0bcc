/** A run's outcomes and result, with the types of its job. */
import * as Effect from "effect/Effect"
import { finalAnswer } from "../../agent/loop/index.ts"
import type { Outcome } from "../../internal/contract/index.ts"
import { decodeStoredInput, type Entries, restore } from "../../internal/journal/index.ts"
import { lookUp } from "../../internal/tools/index.ts"
import { RunCancelled, RunDied } from "../failures.ts"
import { failureOf, storedEnding } from "./ending.ts"
import type { Definition } from "./job.ts"
import { inputKey } from "./kinds.ts"
import { openStatuses, type Row } from "./rows.ts"
import { stepsOf, type StoredCall, transcriptOf } from "./view.ts"

const restoreAll = (
  { offered }: Definition,
  entries: Entries,
  calls: ReadonlyArray<StoredCall>
): Effect.Effect<Array<Outcome>> => {
  const available = offered.tools.map(({ name }) => name)
  return Effect.forEach(calls, ({ position, request, stored }) =>
    restore(stored, { tool: lookUp(offered, stored.toolName), request, available, entries, position })
  )
}

export const outcomesOf = (job: Definition, row: Row, journal: Entries): Effect.Effect<Array<Outcome>> => {
  const isAgents = (name: string): boolean => lookUp(job.offered, name) !== lookUp(job.toolkit, name)
  const calls = stepsOf(journal).flatMap((step) => step.calls)
  return restoreAll(
    job,
    journal,
    calls.filter(({ ended, stored }) => (ended || !openStatuses.includes(row.status)) && !isAgents(stored.toolName))
  )
}

/** For a run that has ended. */
export const resultOf = (job: Definition, row: Row, journal: Entries): Effect.Effect<unknown, unknown> =>
  Effect.gen(function* () {
    const outcomes = yield* outcomesOf(job, row, journal)
    if ("calls" in (journal.get(inputKey) ?? {})) return outcomes
    const transcript = { ...transcriptOf(journal), outcomes }
    if (row.status === "Cancelled") return yield* new RunCancelled({ ...transcript, runId: row.id })
    const ending = yield* storedEnding(row)
    switch (ending._tag) {
      case "Settled":
        return outcomes
      case "Died":
        return yield* new RunDied({ ...transcript, runId: row.id, ref: ending.ref })
      case "Failed":
        return yield* Effect.fail(
          failureOf(ending, transcript, yield* restoreAll(job, journal, stepsOf(journal).at(-1)?.calls ?? []))
        )
      case "Done": {
        const answerTool = lookUp(job.offered, finalAnswer)
        const output = ending.output === undefined ? undefined : yield* decodeStoredInput(answerTool, ending.output)
        return { ...ending, ...transcript, output }
      }
    }
  })
