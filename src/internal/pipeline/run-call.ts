/** The one way to a tool. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import type { Settled } from "../call/index.ts"
import { type Call, type Ended, freshTrail } from "./call.ts"
import { encode } from "./encode.ts"
import { died } from "./ending.ts"
import { permit } from "./permit.ts"
import { present } from "./present.ts"
import { decode, parse } from "./read.ts"
import { run } from "./run.ts"
import { parkIfPaused, schedule } from "./schedule.ts"
import { observe } from "./telemetry.ts"

/** The pipeline. A stage that ends the call skips those after it, up to `endedEarly`. */
const stages = (call: Call): Effect.Effect<Settled> =>
  Effect.suspend(() => parse(call)).pipe(
    Effect.flatMap((parsed) => decode(call, parsed)),
    Effect.flatMap((decoded) => permit(call, decoded)),
    Effect.flatMap((permitted) => schedule(call, permitted)),
    Effect.flatMap((scheduled) => run(call, scheduled)),
    Effect.flatMap((ran) => encode(call, ran)),
    Effect.catchAllCause(endedEarly),
    Effect.flatMap((ended) => parkIfPaused(call, ended)),
    Effect.flatMap((ended) => present(call, ended))
  )

/** Nobody can say how far a call got that ended in an unforeseen way, so it counts as having run. */
const mayHaveRun = { ...freshTrail, ran: true }

/** Even a defect in a stage gives an outcome. */
const endedEarly = (cause: Cause.Cause<Ended>): Effect.Effect<Ended> =>
  Effect.succeed(
    Either.merge(Either.map(Cause.failureOrCause(cause), (defect) => ({ ending: died(defect), trail: mayHaveRun })))
  )

const lost = (call: Call): Effect.Effect<Settled> => present(call, { ending: { _tag: "Unknown" }, trail: mayHaveRun })

const remembered = ({ journal, request }: Call, settling: Effect.Effect<Settled>): Effect.Effect<Settled> =>
  Effect.flatMap(settling, (settled) => Effect.as(journal.remember(settled, request.tool), settled))

/**
 * Takes a call to its one outcome, unless the journal has that already. It must run uninterruptibly: to stop a call,
 * use its ticket's stop switch.
 */
export const runCall = (call: Call): Effect.Effect<Settled> =>
  Effect.suspend(() => {
    const { callId, journal, request, toolName } = call
    const recalled = journal.recall({ tool: request.tool, toolName, callId, arguments: request.arguments })
    switch (recalled._tag) {
      case "New":
        return remembered(call, observe(call, stages))
      case "Lost":
        return remembered(call, lost(call))
      case "Stored":
        return recalled.settled
      case "Again":
        return Effect.map(observe({ ...call, emit: undefined }, stages), (settled) => ({
          ...settled,
          status: "replayed"
        }))
    }
  })
