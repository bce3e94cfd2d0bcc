export {
  asSchema,
  branchesOf,
  flatten,
  type Normal,
  propertiesOf,
  requiredOf,
  schemasIn,
  typesOf,
  valuesOf
} from "../lowering/common.ts"
export { normalise } from "../lowering/normalise.ts"
export { isReplayable, readAnthropic } from "./anthropic/reply.ts"
export { AnthropicAssembler } from "./anthropic/stream.ts"
export { dataUrl, type ImageType, type Parts, toPart } from "./attachments.ts"
export {
  assembleWith,
  fields,
  type Fields,
  type Format,
  idOf,
  keep,
  notAReply,
  parseWith,
  recognise,
  records,
  type ReplyError,
  string,
  throwIfError,
  toCall,
  tokens
} from "./body.ts"
export { readChat } from "./chat/reply.ts"
export { ChatAssembler } from "./chat/stream.ts"
export { declare, type Declared, type ObjectSchema } from "./definitions.ts"
export { parseExact } from "./exact-json.ts"
export { type Exchange, exchanges, sanitise, weave } from "./exchanges.ts"
export { isCallItem, readResponses } from "./responses/reply.ts"
export { ResponsesAssembler } from "./responses/stream.ts"
export { findTextCalls, reportTextCalls } from "./text-calls.ts"
export { addUsage, fromOutcome, fromReply, mend, noUsage, resultsAfter, unanswered } from "./conversation.ts"
export { type AssistantTurn, turnsOf } from "./turns.ts"
