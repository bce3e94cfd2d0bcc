/** An outcome as a journal keeps it. Only what the model was told is stored; a hidden cause stays in the log. */
import * as Cause from "effect/Cause"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Predicate from "effect/Predicate"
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

type StoredError =
  | Pick<InvalidToolArgs, "_tag" | "reason" | "issues">
  | (Pick<ToolExecutionError, "_tag" | "ref" | "declared"> & { readonly reasonTag?: string | undefined })
  | Pick<InvalidToolOutput, "_tag" | "ref">
  | Pick<ToolDenied, "_tag" | "by" | "reason">
  | Pick<ToolNotFound, "_tag" | "nearest">
  | Pick<ToolOutcomeUnknown, "_tag" | "idempotencyKey">
  | { readonly _tag: "ToolTimeout" }

export interface Stored extends Pick<Outcome, "_tag" | "toolName" | "text" | "media" | "repairs"> {
  readonly json?: string | undefined
  readonly started: boolean
  readonly error?: StoredError | undefined
}

/** Stands for an undeclared error or a defect. Its tag is kept so that `stopOn` still sees it. */
export class NotStored extends Error {
  constructor(
    ref: string,
    readonly reasonTag: string | undefined
  ) {
    super(`The cause was not stored. It is in the log under ref ${ref}.`)
  }
}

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

export const toStored = (outcome: Outcome, json: string | undefined, started: boolean): Stored => {
  const { _tag, media, repairs, text, toolName } = outcome
  const error = outcome._tag === "Failure" ? storedError(outcome.error) : undefined
  return { _tag, toolName, text, media, repairs, error, json, started }
}

/** A value that its schema cannot read back, such as a script's, stays JSON. */
export const decodeStored = (
  tool: Tool.Any | undefined,
  field: "input" | "output" | "failure",
  value: unknown
): Effect.Effect<unknown> =>
  Effect.suspend(() => {
    const checked = (tool && definitionOf(tool)[field]?.decode(value)) ?? Either.right(value)
    return isReady(checked) ? checked : Effect.flatten(Effect.timeout(Effect.interruptible(checked), tool!.timeout))
  }).pipe(Effect.catchAllCause(() => Effect.succeed(value)))

/** `available` is the toolkit's names, which a `ToolNotFound` holds. */
export const restore = (
  { _tag, error, json, started, ...rest }: Stored,
  tool: Tool.Any | undefined,
  request: Pick<ToolCall, "id" | "arguments">,
  available: ReadonlyArray<string> = []
): Effect.Effect<Outcome> => {
  const of = { toolName: rest.toolName, callId: request.id }
  const decoded = (field: "output" | "failure"): Effect.Effect<unknown> =>
    decodeStored(tool, field, json && JSON.parse(json))
  const failure = (revived: ToolFailure | ToolOutcomeUnknown): Effect.Effect<Outcome> =>
    Effect.succeed({ _tag: "Failure", ...rest, ...of, error: revived as ToolFailure }) // Only durable runs store the other, and their types have it.
  switch (error?._tag) {
    case undefined:
      return _tag === "Interrupted"
        ? Effect.succeed({ _tag, ...rest, ...of, started })
        : Effect.map(decoded("output"), (value) => ({ _tag: "Success", ...rest, ...of, value }))
    case "InvalidToolArgs":
      return failure(
        new InvalidToolArgs({ ...of, reason: error.reason, issues: error.issues, arguments: request.arguments })
      )
    case "ToolDenied":
      return failure(new ToolDenied({ ...of, by: error.by, reason: error.reason }))
    case "InvalidToolOutput":
      return failure(new InvalidToolOutput({ ...of, ref: error.ref, issues: [], value: undefined }))
    case "ToolNotFound":
      return failure(new ToolNotFound({ ...of, nearest: error.nearest, available }))
    case "ToolOutcomeUnknown":
      return failure(new ToolOutcomeUnknown({ ...of, idempotencyKey: error.idempotencyKey }))
    case "ToolTimeout":
      return failure(
        new ToolTimeout({ ...of, timeout: tool?.timeout ?? Duration.infinity, cleanup: Cause.empty, retried: [] })
      )
    case "ToolExecutionError": {
      const { declared, reasonTag, ref } = error
      const failed = (reason: unknown, cause: Cause.Cause<unknown>): Effect.Effect<Outcome> =>
        failure(new ToolExecutionError({ ...of, ref, declared, reason, cause, retried: [] }))
      if (declared) return Effect.flatMap(decoded("failure"), (reason) => failed(reason, Cause.fail(reason)))
      const defect = new NotStored(ref, reasonTag)
      return failed(new ToolDefect({ defect }), Cause.die(defect))
    }
  }
}
