export * as Calls from "./Calls.ts"
export * as ScriptedModel from "./ScriptedModel.ts"
export { checkToolkit, ToolkitCheckFailed } from "./checkToolkit.ts"
export { type Fault, injectFaults } from "./injectFaults.ts"
