/** Reads the SDK's approvals from its messages, and puts them in the place of our `Approver`. */
import type { ModelMessage } from "ai"
import { sameJson, wireName } from "../../../internal/base/index.ts"
import type { ToolCall } from "../../../internal/contract/index.ts"
import type * as Tool from "../../../internal/contract/Tool.ts"
import { definitionOf, judge, type Judgement, revise } from "../../../internal/tools/index.ts"

/** The id of the approval that the messages end with for this very call, unless the call already has its result. */
export const approvalOf = (messages: ReadonlyArray<ModelMessage>, call: ToolCall): string | undefined => {
  const last = messages.at(-1)
  if (last?.role !== "tool" || last.content.some((part) => part.type === "tool-result" && part.toolCallId === call.id))
    return undefined
  // Ids are reused, so only the latest turn with this one counts.
  const turn = messages
    .map(({ content, role }) => (role === "assistant" && typeof content !== "string" ? content : []))
    .findLast((parts) => parts.some((part) => part.type === "tool-call" && part.toolCallId === call.id))
  const requests = new Set<string>()
  for (const part of turn ?? []) {
    if (part.type === "tool-approval-request" && part.toolCallId === call.id) requests.add(part.approvalId)
    if (part.type !== "tool-call" || part.toolCallId !== call.id) continue
    // An approval names only an id. If two different calls share it, nobody can say which was approved.
    if (part.toolName !== wireName(call.name) || !sameJson(part.input, call.arguments)) return undefined
  }
  const answers = last.content.flatMap((part) =>
    part.type === "tool-approval-response" && requests.has(part.approvalId) ? [part] : []
  )
  // Messages can come from a form, where a refusal is the string "false".
  return answers.every(({ approved }) => Object.is(approved, true)) ? answers[0]?.approvalId : undefined
}

const unanswered: Judgement = { verdict: "deny", reason: "It needs approval, and none was given." }

/** The tool with its question already answered. Deny rules still hold, and a script's calls are judged on their own. */
export const answered = (tool: Tool.Any, approved: boolean): Tool.Any => {
  const gate = (input: unknown): Judgement => {
    const judgement = judge(tool, input)
    if (judgement.verdict !== "ask") return judgement
    return approved ? { verdict: "allow" } : unanswered
  }
  return revise(tool, { gates: [gate] })
}

/** The tool, unable to run: a call gives the failure that it earns, or else a denial. */
export const barred = (tool: Tool.Any): Tool.Any =>
  revise(tool, {
    gates: [...definitionOf(tool).gates, () => ({ verdict: "deny", reason: "Its arguments could not be checked." })]
  })
