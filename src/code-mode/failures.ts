import * as Data from "effect/Data"
import { errorToJson } from "../internal/base/index.ts"
import type { ScriptTrace } from "../internal/contract/index.ts"

/** The script itself is at fault. The message is safe for the model, and shows the line where one is known. */
export class ScriptError extends Data.TaggedError("ScriptError")<
  ScriptTrace & {
    /** `"Stalled"` is a script that awaits a promise which nothing can settle. */
    readonly reason: "Syntax" | "Threw" | "Stalled" | "ResultNotJson"
    readonly message: string
    /** Counts from 1, in the source as it was given. */
    readonly line: number | undefined
  }
> {
  readonly code = "CODE_MODE_SCRIPT_ERROR"
  override toJSON(): object {
    return errorToJson(this)
  }
}

/** The script passed a limit, and was stopped. */
export class ScriptLimitExceeded extends Data.TaggedError("ScriptLimitExceeded")<
  ScriptTrace & {
    /** The option that sets the limit. `"nesting"`, for scripts started by the tools of scripts, has none. */
    readonly limit:
      "timeout" | "maxMemoryBytes" | "maxStackBytes" | "maxSourceBytes" | "maxResultBytes" | "maxCalls" | "nesting"
    /** Its value, in milliseconds for `timeout`. */
    readonly max: number
  }
> {
  readonly code = "CODE_MODE_LIMIT_EXCEEDED"
  override get message(): string {
    return `The script passed its limit \`${this.limit}\` of ${this.max}${this.limit === "timeout" ? " ms" : ""}. ${advice[this.limit]}`
  }
  override toJSON(): object {
    return errorToJson(this)
  }
}

const advice: Record<ScriptLimitExceeded["limit"], string> = {
  timeout: "Look for an endless loop, or do less in one script.",
  maxMemoryBytes: "Keep less data at once.",
  maxStackBytes: "Look for endless recursion.",
  maxSourceBytes: "Write a shorter script.",
  maxResultBytes: "Return less: filter or sum up the data first.",
  maxCalls: "Make fewer tool calls in one script.",
  nesting: "Scripts that start scripts are nested too deeply."
}

/** The sandbox's worker died, could not start, or was closed. The next run gets a new one. */
export class SandboxError extends Data.TaggedError("SandboxError")<ScriptTrace & { readonly cause: unknown }> {
  readonly code = "CODE_MODE_SANDBOX_ERROR"
  override get message(): string {
    return "The sandbox stopped before the script ended."
  }
  override toJSON(): object {
    return errorToJson(this)
  }
}
