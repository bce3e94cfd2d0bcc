export { Approver } from "./Approver.ts"
export { HostToolError, type ScriptTrace, ToolBatchError } from "./compound-failures.ts"
export {
  InvalidToolArgs,
  InvalidToolOutput,
  type Issue,
  ToolDefect,
  ToolDenied,
  ToolExecutionError,
  type ToolFailure,
  ToolNotFound,
  ToolTimeout
} from "./failures.ts"
export type { Failure, Interrupted, Media, Outcome, Repair, Success } from "./Outcome.ts"
export type { Answer, Pending } from "./requests.ts"
export type { ToolCall } from "./ToolCall.ts"
export { ToolOutcomeUnknown } from "./ToolOutcomeUnknown.ts"
