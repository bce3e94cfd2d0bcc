/** An outcome as a journal keeps it. Only what the model was told is stored; a hidden cause stays in the log. */
import * as Cause from "effect/Cause"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Predicate from "effect/Predicate"
import { NotStored, type Settled } from "../call/index.ts"
import {
  InvalidToolArgs,
  InvalidToolOutput,
  type Outcome,
  type ToolCall,
  ToolDefect,
  ToolDenied,
  ToolExecutionError,
  type ToolFailure,
  ToolNotFound,
  ToolOutcomeUnknown,
  ToolTimeout
} from "../contract/index.ts"
import type * as Tool from "../contract/Tool.ts"
import { isReady } from "../schemas/index.ts"
import { definitionOf } from "../tools/index.ts"
import type { StoredError, StoredOutcome } from "./kinds.ts"

const storedError = (error: ToolFailure | ToolOutcomeUnknown): StoredError => {
  switch (error._tag) {
    case "InvalidToolArgs":
      return { _tag: error._tag, reason: error.reason, issues: error.issues }
    case "ToolExecutionError": {
      const { _tag, declared, reason, ref } = error
      return { _tag, ref, declared, reasonTag: Predicate.hasProperty(reason, "_tag") ? String(reason._tag) : undefined }
    }
    case "ToolDenied":
      return { _tag: error._tag, by: error.by, reason: error.reason }
    case "InvalidToolOutput":
      return { _tag: error._tag, ref: error.ref }
    case "ToolNotFound":
      return { _tag: error._tag, nearest: error.nearest }
    case "ToolOutcomeUnknown":
      return { _tag: error._tag, idempotencyKey: error.idempotencyKey }
    case "ToolTimeout":
      return { _tag: error._tag }
  }
}

export const toStored = ({ json, outcome, ran }: Settled): StoredOutcome => {
  const { media, repairs, text, toolName } = outcome
  const fields = { toolName, text, media, repairs, json, started: ran }
  return outcome._tag === "Failure"
    ? { _tag: outcome._tag, ...fields, error: storedError(outcome.error) }
    : { _tag: outcome._tag, ...fields }
}

/** A value that its schema cannot read back, such as a script's, stays JSON. */
export const decodeStored = (
  tool: Tool.Any | undefined,
  field: "input" | "output" | "failure",
  value: unknown
): Effect.Effect<unknown> => {
  if (tool === undefined) return Effect.succeed(value)
  const decoded = Effect.suspend(() => {
    const checked = definitionOf(tool)[field]?.decode(value) ?? Either.right(value)
    return isReady(checked) ? checked : Effect.flatten(Effect.timeout(Effect.interruptible(checked), tool.timeout))
  })
  return Effect.catchAllCause(decoded, () => Effect.succeed(value))
}

/** The call that a stored outcome is of. */
interface Subject {
  readonly tool: Tool.Any | undefined
  readonly request: Pick<ToolCall, "id" | "arguments">
  readonly available: ReadonlyArray<string>
}

const valueOf = ({ json }: StoredOutcome): unknown => (json === undefined ? undefined : JSON.parse(json))

const restoreError = (
  stored: StoredOutcome & { readonly _tag: "Failure" },
  { available, request, tool }: Subject
): Effect.Effect<ToolFailure | ToolOutcomeUnknown> => {
  const { error, toolName } = stored
  const call = { toolName, callId: request.id }
  switch (error._tag) {
    case "InvalidToolArgs": {
      const { issues, reason } = error
      return Effect.succeed(new InvalidToolArgs({ ...call, reason, issues, arguments: request.arguments }))
    }
    case "ToolDenied":
      return Effect.succeed(new ToolDenied({ ...call, by: error.by, reason: error.reason }))
    case "InvalidToolOutput":
      return Effect.succeed(new InvalidToolOutput({ ...call, ref: error.ref, issues: [], value: undefined }))
    case "ToolNotFound":
      return Effect.succeed(new ToolNotFound({ ...call, nearest: error.nearest, available }))
    case "ToolOutcomeUnknown":
      return Effect.succeed(new ToolOutcomeUnknown({ ...call, idempotencyKey: error.idempotencyKey }))
    case "ToolTimeout": {
      const timeout = tool?.timeout ?? Duration.infinity
      return Effect.succeed(new ToolTimeout({ ...call, timeout, cleanup: Cause.empty, retried: [] }))
    }
    case "ToolExecutionError": {
      const { declared, reasonTag, ref } = error
      const failed = (reason: unknown, cause: Cause.Cause<unknown>): ToolExecutionError =>
        new ToolExecutionError({ ...call, ref, declared, reason, cause, retried: [] })
      if (declared) {
        return Effect.map(decodeStored(tool, "failure", valueOf(stored)), (reason) =>
          failed(reason, Cause.fail(reason))
        )
      }
      const defect = new NotStored(ref, reasonTag)
      return Effect.succeed(failed(new ToolDefect({ defect }), Cause.die(defect)))
    }
  }
}

/** `available` is the toolkit's names, which a `ToolNotFound` holds. */
export const restore = (
  stored: StoredOutcome,
  tool: Tool.Any | undefined,
  request: Subject["request"],
  available: ReadonlyArray<string> = []
): Effect.Effect<Outcome> => {
  const { media, repairs, text, toolName } = stored
  const fields = { toolName, text, media, repairs, callId: request.id }
  switch (stored._tag) {
    case "Success":
      return Effect.map(decodeStored(tool, "output", valueOf(stored)), (value) => ({
        _tag: "Success",
        ...fields,
        value
      }))
    case "Interrupted":
      return Effect.succeed({ _tag: "Interrupted", ...fields, started: stored.started })
    case "Failure":
      return Effect.map(restoreError(stored, { tool, request, available }), (error) => ({
        _tag: "Failure",
        ...fields,
        // Only durable runs store a `ToolOutcomeUnknown`, and their types have it.
        error: error as ToolFailure
      }))
  }
}
