/** One process's go at a run: its steps as batches, on a journal in memory that outlives it as a durable one does. */
import * as Effect from "effect/Effect"
import { constVoid } from "effect/Function"
import { randomId } from "../../internal/base/index.ts"
import type { Outcome } from "../../internal/contract/index.ts"
import type { Toolkit } from "../../internal/contract/Toolkit.ts"
import { claims, Entries, Faults, journalOfStep, type RunRecord } from "../../internal/journal/index.ts"
import { settingsOf } from "../../internal/pipeline/index.ts"
import { launchBatch } from "../../internal/routes/index.ts"
import type { Steps } from "../types.ts"

export const recordInMemory = (): RunRecord => {
  const entries = new Entries()
  const faults = new Faults()
  // Through JSON, so that a replay gives what it would from a store.
  const put: RunRecord["put"] = (key, value) => Effect.sync(() => entries.add(key, JSON.parse(JSON.stringify(value))))
  const claim = (position: string): Effect.Effect<boolean> => Effect.as(put(claims.key(position), true), true)
  return {
    runId: "checkRun",
    nonce: randomId(12),
    entries,
    faults,
    put,
    diverge: (message) => faults.raise({ reason: "ToolsChanged", message }),
    recovery: { abandoned: false, draining: false, pin: constVoid, publish: constVoid, claim }
  }
}

/** `keep` gets the outcomes of each step that began, also of one that is interrupted. */
export const runSteps = (
  toolkit: Toolkit,
  steps: Steps,
  record: RunRecord,
  keep: (outcomes: ReadonlyArray<Outcome>) => void
): Effect.Effect<void> =>
  Effect.forEach(
    steps,
    (step, at) =>
      Effect.acquireUseRelease(
        launchBatch(
          toolkit,
          step.map((call, index) => ({
            id: `call_${at + 1}_${index + 1}`,
            name: call.name,
            arguments: call.arguments
          })),
          { settings: settingsOf(), journal: journalOfStep(record, at + 1) }
        ),
        (batch) => batch.await,
        (batch) => Effect.map(batch.interrupt, ({ outcomes }) => keep(outcomes))
      ),
    { discard: true }
  )
