/** `Batch.catchTags`: handles the failures of a batch one by one. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Predicate from "effect/Predicate"
import { isFault } from "../base/index.ts"
import type { Work } from "../tools/index.ts"
import { balanced, conclude, isBatchError, type Member, membersOf } from "./members.ts"

type Handlers = Readonly<Record<string, ((failure?: unknown) => Work) | undefined>>

const recoverMember = (exit: Member, handlers: Handlers): Effect.Effect<Member> => {
  const handle = (tag: unknown, failure: unknown, otherwise: Member): Effect.Effect<Member> => {
    const handler = typeof tag === "string" && Object.hasOwn(handlers, tag) ? handlers[tag] : undefined
    return handler === undefined ? Effect.succeed(otherwise) : Effect.exit(Effect.suspend(() => handler(failure)))
  }
  if (Exit.isSuccess(exit)) return Effect.succeed(exit)
  if (!isFault(exit.cause)) return handle("Interrupted", undefined, exit)
  // A member of `Batch.all` can be any effect, so it can hold several failures, and defects beside them.
  const each = Effect.forEach(Cause.failures(exit.cause), (failure) =>
    handle(Predicate.hasProperty(failure, "_tag") ? failure._tag : undefined, failure, Exit.fail(failure))
  )
  return Effect.map(each, (results) => {
    const unhandled = results.flatMap((result) => (Exit.isFailure(result) ? [result.cause] : []))
    const left = [...unhandled, ...Array.from(Cause.defects(exit.cause), Cause.die)]
    return left.length === 0 ? (results[0] ?? exit) : Exit.failCause(balanced(left))
  })
}

export const recover = (self: Work, handlers: Handlers): Work =>
  Effect.catchIf(self, isBatchError, (error) => {
    const members = membersOf(error)
    const recovered = Effect.forEach(members.exits, (exit) => recoverMember(exit, handlers))
    return Effect.flatMap(recovered, (exits) => conclude({ ...members, exits }))
  })
