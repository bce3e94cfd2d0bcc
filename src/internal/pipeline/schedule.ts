/** The stage schedule: a permitted call waits for its turn, and an external one for its result. */
import * as Effect from "effect/Effect"
import type { Answer, Pending } from "../contract/index.ts"
import { definitionOf } from "../tools/index.ts"
import { type Call, end, type Ended, type Stage } from "./call.ts"
import { denied, interrupted } from "./ending.ts"
import type { Decoded } from "./read.ts"

export interface Scheduled extends Decoded {
  /** What was handed in, if the tool is external. */
  readonly answer?: Answer
}

const withAnswer = ({ callId, journal, toolName }: Call, permitted: Decoded): Stage<Scheduled> => {
  const { trail } = permitted
  if (!journal.canAsk) return end(denied("rule", "This tool runs elsewhere, and this run cannot pause for it."), trail)
  const pending: Pending = { _tag: "External", id: journal.position, toolName, callId, arguments: trail.arguments }
  const answer = journal.answerTo(pending)
  if (answer === undefined) return end({ _tag: "Paused", pending: [pending], begun: true }, trail)
  // Whoever runs it may only be slow.
  if (answer.expired === true) return end({ _tag: "Unknown" }, trail)
  if (answer._tag === "Deny") return end(denied("approver", answer.reason ?? "The user declined."), trail)
  return Effect.succeed({ ...permitted, answer })
}

const onTurn = (call: Call, permitted: Decoded): Stage<Scheduled> => {
  if (call.ticket.stopped) return end(interrupted, permitted.trail)
  return definitionOf(permitted.tool).external ? withAnswer(call, permitted) : Effect.succeed(permitted)
}

export const schedule = (call: Call, permitted: Decoded): Stage<Scheduled> =>
  call.ticket.request(permitted.keys)
    ? onTurn(call, permitted)
    : Effect.flatMap(call.ticket.turn, () => onTurn(call, permitted))

/** A call that has paused stays in its place until all the others have ended or paused too. */
export const parkIfPaused = ({ journal, ticket }: Call, ended: Ended): Effect.Effect<Ended> => {
  const { ending } = ended
  if (ending._tag !== "Paused" || ticket.stopped) return Effect.succeed(ended)
  return journal.ask(ending.pending, ending.begun).pipe(Effect.zipRight(ticket.park(ending.pending)), Effect.as(ended))
}
