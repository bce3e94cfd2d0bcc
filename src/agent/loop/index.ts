/** The agent's loop. It knows storage only as an interface, so a run that never pauses does not load the journal. */
export { loopOf, messagesFrom, runOnce, streamRun } from "./entry.ts"
export type { LoopOptions, RunJournal, Turn } from "./inputs.ts"
export type { Loop } from "./loop.ts"
export { finalAnswer } from "./offer.ts"
export { messagesOf, withoutOutcome } from "./step-messages.ts"
