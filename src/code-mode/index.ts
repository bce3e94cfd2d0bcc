export * as CodeMode from "./CodeMode.ts"
export { Sandbox } from "./Sandbox.ts"
export * from "./failures.ts"
