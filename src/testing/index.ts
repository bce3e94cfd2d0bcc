export * as Calls from "./Calls.ts"
export * as ScriptedModel from "./ScriptedModel.ts"
export { checkRun } from "./checkRun.ts"
export { checkToolkit } from "./checkToolkit.ts"
export { RunCheckFailed, ToolkitCheckFailed } from "./failures.ts"
export { type Fault, injectFaults } from "./injectFaults.ts"
export type {
  Broken,
  FaultKind,
  Problem,
  ProblemKind,
  RunCheckOptions,
  RunFault,
  Steps,
  StrictOptions,
  ToolkitCheckOptions,
  ToolkitReport,
  Trial
} from "./types.ts"
