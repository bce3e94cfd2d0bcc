/** The dialogue of `TerminalApprover`, for a chat that reads its prompts from the same input. */
export { askOn } from "./ask.ts"
export { Lines } from "./lines.ts"
