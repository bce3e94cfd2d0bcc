/** From flags to the tools that a command works on. */
export { asOneScriptTool, buildServices, loadTools, toolFlags, type Tools, toolsHelp } from "./load-tools.ts"
export { type GuardedToolkit, permissionsFlag, presetNames } from "./permissions.ts"
