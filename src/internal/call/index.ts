/** The interfaces through which a call meets its handler and its storage. */
export {
  type CallJournal,
  noJournal,
  type Recalled,
  type Recalling,
  type StoredAnswer,
  type TapeJournal,
  type TapePart
} from "./call-journal.ts"
export type { HandlerContext, Parent } from "./handler-context.ts"
export { NotStored } from "./not-stored.ts"
export type { Settled } from "./settled.ts"
