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
export { anthropicBody, isReplayable } from "./anthropic/reply.ts"
export { anthropicStream } from "./anthropic/stream.ts"
export { attachmentsOf, dataUrl, type ImageType, type Parts, toPart } from "./attachments.ts"
export {
  type AssistantMessage,
  chatId,
  chatMessages,
  type Message,
  type ToolMessage,
  type UserMessage
} from "./chat/messages.ts"
export { chatBody } from "./chat/reply.ts"
export type { Choice } from "./chat/schema.ts"
export { chatStream, firstChoice } from "./chat/stream.ts"
export { fromOutcome, fromReply, mend, unanswered } from "./conversation.ts"
export { declare, type Declared, type ObjectSchema } from "./definitions.ts"
export { decodeError, errorIn, type ReplyError, throwIfError, toProviderError } from "./errors.ts"
export { parseExact } from "./exact-json.ts"
export type { Exchange } from "./exchanges.ts"
export { fields, type Fields, keep, records, sanitise, string } from "./fields.ts"
export * as Lenient from "./lenient.ts"
export { assembleWith, makeStreamReader, parseWith, readBody } from "./read.ts"
export { type Format, notAReply, recognise } from "./recognise.ts"
export { isCallItem, responsesBody } from "./responses/reply.ts"
export { responsesStream } from "./responses/stream.ts"
export { findTextCalls, reportTextCalls } from "./text-calls.ts"
export { toCall } from "./to-call.ts"
export { type AssistantTurn, nextTurn, transcript, type Turn } from "./transcript.ts"
export { addUsage, noUsage, toUsage } from "./usage.ts"
export { weave } from "./weave.ts"
