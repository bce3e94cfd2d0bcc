export * as Durable from "./Durable.ts"
export { ToolOutcomeUnknown } from "../agent/internal/unknown.ts"
export * from "./failures.ts"
