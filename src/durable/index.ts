export * as Durable from "./Durable.ts"
export { ToolOutcomeUnknown } from "../internal/contract/ToolOutcomeUnknown.ts"
export * from "./failures.ts"
