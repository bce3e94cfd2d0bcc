export { CallState } from "./call.ts"
export { check } from "./outcomes.ts"
export { runCall, runRepeat, runTyped, runUnknown } from "./pipeline.ts"
export { failureText, interruptedText, unknownText } from "./present.ts"
export {
  answerKey,
  claimKey,
  type Entries,
  expired,
  hasEnded,
  outcomeKey,
  type Recovery,
  type Replay,
  requestKey,
  type RunRecord,
  tapeKey,
  wasBegun
} from "./record.ts"
export { Session, type SessionOptions } from "./session.ts"
export { type Settings, settingsOf } from "./settings.ts"
