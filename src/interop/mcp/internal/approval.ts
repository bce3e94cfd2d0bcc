/** An approval as an MCP elicitation. */
import type { ElicitRequestFormParams } from "@modelcontextprotocol/server"
import { printable } from "../../../internal/base/index.ts"
import type { Approver } from "../../../internal/contract/index.ts"

/** A bare `elicitation: {}` means forms. */
export const canAsk = (capabilities: unknown): boolean => {
  const { elicitation } = Object(capabilities)
  return elicitation !== undefined && (elicitation?.form !== undefined || elicitation?.url === undefined)
}

export const questionOf = ({ arguments: args, toolName }: Approver.Request): ElicitRequestFormParams => ({
  mode: "form",
  // Nothing is cut: the part left out could be the part that matters.
  message: `Allow ${printable(toolName)} to run with ${printable(JSON.stringify(args))}?`,
  // Some clients accept a form with no field by themselves.
  requestedSchema: {
    type: "object",
    properties: { approve: { type: "boolean", title: "Approve" } },
    required: ["approve"]
  }
})

export const deny = (reason?: string): Approver.Decision => ({ _tag: "Deny", reason })

export const decisionOf = (answer: unknown): Approver.Decision =>
  Object(answer).action === "accept" && Object(answer).content?.approve === true ? { _tag: "Approve" } : deny()
