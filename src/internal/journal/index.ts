/** A run's entries, their schemas, and replay. Only a run that can pause loads this room. */
export { journalOfStep } from "./call-journal.ts"
export { type Damage, describeDamage, Entries, type Key, type Kind, kind } from "./entries.ts"
export {
  answerKey,
  AnswerSchema,
  callKinds,
  claims,
  clearanceKey,
  expired,
  hasEnded,
  mark,
  outcomes,
  requestKey,
  requestKinds,
  requests,
  type StoredOutcome,
  wasBegun
} from "./kinds.ts"
export { type Fault, Faults, type Recovery, type RunRecord } from "./record.ts"
export { decodeStoredInput, restore } from "./stored-outcome.ts"
