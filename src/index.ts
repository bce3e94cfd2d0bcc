export * as Batch from "./Batch.ts"
export * as Outcome from "./Outcome.ts"
export * as Permission from "./Permission.ts"
export { Approver } from "./internal/contract/index.ts"
export * as Tool from "./Tool.ts"
export * as Toolkit from "./Toolkit.ts"
export {
  ToolBatchError,
  type ToolCall,
  type Issue,
  ToolNotFound,
  InvalidToolArgs,
  ToolDefect,
  ToolExecutionError,
  InvalidToolOutput,
  ToolTimeout,
  ToolDenied,
  type ToolFailure,
  type ScriptTrace,
  HostToolError
} from "./internal/contract/index.ts"
