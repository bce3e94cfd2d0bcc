export * as Durable from "./Durable.ts"
export { ToolOutcomeUnknown } from "../internal/unknown.ts"
export * from "./failures.ts"
