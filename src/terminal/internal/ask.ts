/** The dialogue of an approval. */
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { printable } from "../../internal/base/index.ts"
import type { Approver } from "../../internal/contract/index.ts"
import type { Lines } from "./lines.ts"

const interpret = (line: string, mandatory: boolean): Approver.Decision | undefined => {
  const [, word = "", rest = ""] = /^\s*(\S*)\s*(.*)$/.exec(line) ?? []
  if (/^y(?:es)?$/i.test(word) && rest === "") return { _tag: "Approve" }
  if (/^a(?:lways)?$/i.test(word) && rest === "" && !mandatory) return { _tag: "Approve", always: true }
  if (/^no?$/i.test(word)) return { _tag: "Deny", reason: rest || undefined }
  // The text goes on as text, so that a long integer keeps its digits.
  return /^e(?:dit)?$/i.test(word) && Either.isRight(Either.try(() => JSON.parse(rest)))
    ? { _tag: "Approve", arguments: rest }
    : undefined
}

/** `atEnd` is the decision once the input has ended. */
export const askOn = (
  lines: Lines,
  atEnd: Approver.Decision = { _tag: "Deny", reason: "Nobody answered." }
): Approver["Type"] => {
  const one = (request: Approver.Request, position: string): Effect.Effect<Approver.Decision> =>
    Effect.gen(function* () {
      // Nothing is cut: the part left out could be the part that matters.
      const shown = `${printable(request.toolName)} ${JSON.stringify(request.arguments, null, 2).split("\n").map(printable).join("\n")}`
      lines.output.write(`\nApprove${position}? ${shown}\n`)
      for (;;) {
        const line = yield* lines.read(`y, ${request.mandatory ? "" : "a (always), "}e <JSON> (edit), n <reason>: `)
        const decision = line === undefined ? atEnd : interpret(line, request.mandatory)
        if (decision !== undefined) return decision
      }
    })
  const terminal = Effect.unsafeMakeSemaphore(1)
  return {
    decide: (requests) =>
      Effect.suspend((): Effect.Effect<Array<Approver.Decision>> => {
        const always = new Set<string>()
        return Effect.forEach(requests, (request, i): Effect.Effect<Approver.Decision> => {
          if (always.has(request.toolName) && !request.mandatory) return Effect.succeed({ _tag: "Approve" } as const)
          const asked = one(request, requests.length > 1 ? ` (${i + 1} of ${requests.length})` : "")
          return Effect.tap(
            asked,
            (decision) => void (decision._tag === "Approve" && decision.always === true && always.add(request.toolName))
          )
        })
      }).pipe(terminal.withPermits(1))
  }
}
