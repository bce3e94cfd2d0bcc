/** Checks the answers that are handed to a paused run, and stores all of them or none. */
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Schema from "effect/Schema"
import type { Issue } from "../../failures.ts"
import { isReady } from "../../internal/check.ts"
import { definitionOf } from "../../internal/definition.ts"
import { flatten } from "../../internal/issues.ts"
import { sameJson, toJson } from "../../internal/json.ts"
import { everyTool } from "../../internal/lookup.ts"
import { type Answer, answerKey, outcomeKey, type Pending } from "../../internal/record.ts"
import { formatIssues, quote } from "../../internal/text.ts"
import type { Toolkit } from "../../Toolkit.ts"
import type { JournalError } from "../Journal.ts"
import { type JournalRecord, refuse } from "./record.ts"

/** A misspelt `arguments` would otherwise run the call unedited. */
const AnswerShape = Schema.Union(
  Schema.TaggedStruct("Approve", {
    arguments: Schema.optional(Schema.Unknown),
    always: Schema.optional(Schema.Boolean)
  }),
  Schema.TaggedStruct("Deny", { reason: Schema.optional(Schema.String) }),
  Schema.TaggedStruct("Result", { value: Schema.optional(Schema.Unknown) }),
  Schema.TaggedStruct("Failure", { error: Schema.Unknown })
)

const issuesOf = (toolkit: Toolkit, { toolName }: Pending, answer: Answer): Effect.Effect<ReadonlyArray<Issue>> => {
  const tool = everyTool(toolkit).find((each) => each.name === toolName && definitionOf(each).external)
  if (tool === undefined || (answer._tag !== "Result" && answer._tag !== "Failure")) return Effect.succeed([])
  const { failure, output } = definitionOf(tool)
  if (answer._tag === "Failure" && failure === undefined)
    return Effect.succeed([{ path: [], message: "the tool declares no failure" }])
  const checked =
    (answer._tag === "Result" ? output?.decode(answer.value) : failure?.decode(answer.error)) ?? Either.right(undefined)
  return Effect.map(
    isReady(checked) ? Effect.succeed(checked) : checked,
    Either.match({ onLeft: (issues) => issues, onRight: () => [] })
  )
}

export const handIn = (
  record: JournalRecord,
  toolkit: Toolkit,
  answers: Readonly<Record<string, Answer>>
): Effect.Effect<void, JournalError> =>
  Effect.gen(function* () {
    const accepted: Array<readonly [string, unknown]> = []
    for (const [id, given] of Object.entries(answers)) {
      const invalid = (why: string): JournalError =>
        refuse({ reason: "InvalidAnswer", message: `The answer to ${quote(id)} cannot be used: ${why}.` })
      const [approval, external] = ["Approval", "External"].map(
        (kind) => record.get(`request/${kind}/${id}`) as Pending | undefined
      ) // Written by the pause.
      if (approval === undefined && external === undefined)
        return yield* refuse({ reason: "UnknownRequest", message: `The run has no request ${quote(id)}.` })
      const json = toJson(given)
      if (Either.isLeft(json)) return yield* invalid(formatIssues([json.left]).join())
      const answer: Answer = JSON.parse(json.right ?? "{}") ?? {}
      // An external tool that needs approval is asked about twice, under one id.
      const requests = { Approve: approval, Deny: external ?? approval, Result: external, Failure: external }
      const request = Object.hasOwn(requests, answer._tag) ? requests[answer._tag] : undefined
      if (request === undefined)
        return yield* invalid(`its \`_tag\` must be ${external === undefined ? "Approve" : "Result, Failure"} or Deny`)
      const malformed = Schema.decodeUnknownEither(AnswerShape)(answer, { onExcessProperty: "error" })
      if (Either.isLeft(malformed))
        return yield* invalid(formatIssues(flatten(malformed.left.issue, answer)).join("; "))
      const issues = yield* issuesOf(toolkit, request, answer)
      if (issues.length > 0) return yield* invalid(formatIssues(issues).join("; "))
      const earlier = record.get(answerKey(request))
      if (earlier !== undefined && !sameJson(earlier, answer)) {
        return yield* refuse({
          reason: "AlreadyAnswered",
          message: `The request ${quote(id)} already has another answer, and the first one stands.`
        })
      }
      // The id of a script's call starts with that of the script's own.
      const ended = id
        .split(".")
        .some((_, i, parts) => record.get(outcomeKey(parts.slice(0, i + 1).join("."))) !== undefined)
      if (earlier === undefined && ended) {
        return yield* refuse({
          reason: "AlreadyAnswered",
          message: `The call behind ${quote(id)} has ended without this answer. Resume without it to see how.`
        })
      }
      accepted.push([answerKey(request), answer])
      if (answer._tag === "Approve" && answer.always === true) accepted.push([`always/${request.toolName}`, true])
    }
    for (const [key, value] of accepted) yield* record.put(key, value)
  })
