export * as Durable from "./Durable.ts"
export { ToolOutcomeUnknown } from "../internal/contract/index.ts"
export * from "./failures.ts"
