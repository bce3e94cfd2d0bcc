/** Runs that can pause: what they store beside their calls, and the answers that they take. */
export { checkAnswer } from "./answers.ts"
export { resumeRun, startRun } from "./entry.ts"
export { Conversation, runJournalOf, said, stepKinds, turns } from "./steps.ts"
