export * as TerminalApprover from "./TerminalApprover.ts"
