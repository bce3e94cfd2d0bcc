/** The SDK's `needsApproval` as a gate. */
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Predicate from "effect/Predicate"
import type * as Tool from "../../../internal/contract/Tool.ts"
import { type Check, whenReady } from "../../../internal/schemas/index.ts"
import { definitionOf, type Judgement, revise } from "../../../internal/tools/index.ts"

/** A gate cannot wait, and `needs` may be async. So it is asked as the last step of decoding, and the gate reads the answer. */
export const askWhen = (tool: Tool.Any, needs: (input: unknown) => Promise<boolean>): Tool.Any => {
  const answers = new WeakMap<object, Either.Either<boolean, unknown>>()
  const consult = async (input: unknown): Promise<void> => {
    if (Predicate.isObject(input)) answers.set(input, await needs(input).then(Either.right, Either.left))
  }
  const thenConsult =
    (check: Check): Check =>
    (value) => {
      const result = check(value)
      return Effect.tap(whenReady(result), (checked) =>
        Either.isRight(checked) ? Effect.promise(() => consult(checked.right)) : Effect.void
      )
    }
  const gate = (input: unknown): Judgement => {
    const answer = (Predicate.isObject(input) ? answers.get(input) : undefined) ?? Either.right(true)
    // A gate that throws denies the call, and is logged.
    return Either.getOrThrowWith(answer, (thrown) => thrown)
      ? { verdict: "ask", mandatory: true }
      : { verdict: "allow" }
  }
  const { gates, input } = definitionOf(tool)
  return revise(tool, {
    input: { ...input, decode: thenConsult(input.decode), validate: thenConsult(input.validate) },
    gates: [...gates, gate]
  })
}
