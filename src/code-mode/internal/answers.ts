/** What a script learns of a call's outcome. It is never more than a model would. */
import * as Predicate from "effect/Predicate"
import type { Outcome } from "../../internal/contract/index.ts"

const fieldsOf = (
  outcome: Exclude<Outcome, { _tag: "Success" }>,
  json: string | undefined,
  exposeErrors: boolean
): object => {
  const message = outcome.text.replace(/^Error: /, "")
  if (outcome._tag === "Interrupted") return { name: "Interrupted", _tag: "Interrupted", message }
  const { error } = outcome
  if (error._tag === "ToolExecutionError" && error.declared) {
    const value: unknown = json === undefined ? undefined : JSON.parse(json)
    return Predicate.isRecord(value) ? { name: value["_tag"], message, ...value } : { message, value }
  }
  if (error._tag !== "ToolExecutionError" && error._tag !== "InvalidToolOutput") {
    return { name: error._tag, _tag: error._tag, code: error.code, message }
  }
  const hidden = {
    name: "HostToolError",
    _tag: "HostToolError",
    code: "CODE_MODE_HOST_TOOL_ERROR",
    message: "Host tool failed."
  }
  return { ...hidden, ref: error.ref, ...(exposeErrors ? { detail: message } : {}) }
}

/** `json` is the call's whole result or declared failure. */
export const answerOf = (
  outcome: Outcome,
  json: string | undefined,
  exposeErrors: boolean
): { ok: boolean; json: string | undefined } =>
  outcome._tag === "Success"
    ? { ok: true, json }
    : { ok: false, json: JSON.stringify(fieldsOf(outcome, json, exposeErrors)) }
