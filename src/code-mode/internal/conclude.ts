/** From the way in which a script ended to its result or its typed failure. */
import * as Either from "effect/Either"
import { oneLine } from "../../internal/base/index.ts"
import { HostToolError, type ScriptTrace } from "../../internal/contract/index.ts"
import type { Result } from "../types.ts"
import { SandboxError, ScriptError, ScriptLimitExceeded } from "../failures.ts"
import type { Verdict } from "../protocol.ts"
import { maxNesting } from "./pool.ts"
import type { ScriptSettings } from "./settings.ts"

export type Ending =
  | Verdict
  | { readonly kind: "limit"; readonly limit: ScriptLimitExceeded["limit"] }
  | { readonly kind: "died"; readonly cause: unknown }

export type ScriptFailure = HostToolError | ScriptError | ScriptLimitExceeded | SandboxError

export const conclude = (
  ending: Ending,
  trace: ScriptTrace,
  source: string,
  settings: ScriptSettings
): Either.Either<Result, ScriptFailure> => {
  const blame = (
    reason: ScriptError["reason"],
    message: string,
    at: number | undefined
  ): Either.Either<never, ScriptError> => {
    const text = at === undefined ? undefined : source.split("\n")[at - 1]
    const line = text === undefined ? undefined : at
    const place = text === undefined ? "" : `\n  at line ${line}: ${oneLine(text.trim(), 200)}`
    return Either.left(new ScriptError({ ...trace, reason, line, message: message + place }))
  }
  switch (ending.kind) {
    case "returned":
      return Either.right({ value: ending.json === undefined ? undefined : JSON.parse(ending.json), ...trace })
    case "uncaught": {
      // The typed error is looked up here, so all that a script can choose is which of its failed calls to throw.
      const outcome = trace.outcomes[ending.id]
      if (outcome?._tag !== "Failure") return blame("Threw", outcome?.text ?? "The script threw.", ending.line)
      const { callId, error, toolName } = outcome
      return Either.left(new HostToolError({ ...trace, toolName, callId, error, line: ending.line }))
    }
    case "limit": {
      const max = { ...settings, ...settings.limits, nesting: maxNesting }[ending.limit]
      return Either.left(new ScriptLimitExceeded({ ...trace, limit: ending.limit, max }))
    }
    case "died":
    case "cancelled":
      return Either.left(new SandboxError({ ...trace, cause: "cause" in ending ? ending.cause : undefined }))
    case "ResultNotJson":
      return blame(ending.kind, `The script's result is not JSON. ${ending.message}`, undefined)
    default:
      return blame(ending.kind, ending.message, ending.line)
  }
}
