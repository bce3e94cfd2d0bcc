/** The members of a batch as exits: collects them, turns them into one result, and recovers from them one by one. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { dual } from "effect/Function"
import { globalValue } from "effect/GlobalValue"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import { isFault } from "../base/index.ts"
import { type Outcome, ToolBatchError } from "../contract/index.ts"
import type { Work } from "../tools/index.ts"

export type Member = Exit.Exit<unknown, unknown>

export interface Members {
  readonly exits: ReadonlyArray<Member>
  /** The keys of a record; absent for an array. */
  readonly keys?: ReadonlyArray<string> | undefined
  readonly outcomes: ReadonlyArray<Outcome>
}

/**
 * Runs every effect to its end. The mode drops successes, so each is recorded as it comes. `sandbox` makes a defect or
 * a self-interrupt a mere failure, which the mode collects without interrupting the others. The limit on concurrency
 * is the session's, because a call that waits for a lock must not hold a slot.
 */
export const collect = (effects: ReadonlyArray<Work>): Effect.Effect<Array<Member>> =>
  Effect.suspend(() => {
    const exits: Array<Member> = effects.map(() => Exit.void)
    const recorded = effects.map((effect, i) =>
      Effect.sandbox(Effect.map(effect, (value) => void (exits[i] = Exit.succeed(value))))
    )
    return Effect.match(Effect.all(recorded, { mode: "validate", concurrency: "unbounded" }), {
      onSuccess: () => exits,
      onFailure: (causes) => causes.map((cause, i) => (Option.isSome(cause) ? Exit.failCause(cause.value) : exits[i]!))
    })
  })

/** A tree as deep as the batch is long would overflow the stack of whoever prints it. */
const balanced = (causes: ReadonlyArray<Cause.Cause<unknown>>, from = 0, to = causes.length): Cause.Cause<unknown> => {
  if (to - from <= 1) return causes[from] ?? Cause.empty
  const middle = (from + to) >>> 1
  return Cause.parallel(balanced(causes, from, middle), balanced(causes, middle, to))
}

/** What `recover` needs in order to put a handler's result in the place of a failure. */
const membersOf = globalValue("effect-toolcall/members", () => new WeakMap<object, Members>())

export const conclude = (members: Members): Work => {
  const { exits, keys, outcomes } = members
  const values = exits.map((exit) => (Exit.isSuccess(exit) ? exit.value : undefined))
  const partial = keys === undefined ? values : Object.fromEntries(keys.map((key, i) => [key, values[i]]))
  if (exits.every(Exit.isSuccess)) return Effect.succeed(partial)
  const causes = exits.flatMap((exit) => (Exit.isFailure(exit) && isFault(exit.cause) ? [exit.cause] : []))
  if (causes.length === 0) return Effect.interrupt
  const cause = balanced(causes)
  const failures = causes.flatMap((member) => [...Cause.failures(member)])
  if (failures.length === 0) return Effect.failCause(cause)
  const error = new ToolBatchError<unknown, object>({ failures, cause, outcomes, partial })
  membersOf.set(error.failures, members)
  return Effect.fail(error)
}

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
    const left = results.flatMap((result) => (Exit.isFailure(result) ? [result.cause] : []))
    left.push(...Array.from(Cause.defects(exit.cause), Cause.die))
    return left.length === 0 ? results[0]! : Exit.failCause(balanced(left))
  })
}

export const recover: unknown = dual(2, (self: Work, handlers: Handlers): Work =>
  Effect.catchIf(
    self,
    (error): error is ToolBatchError<unknown> => Predicate.isTagged(error, "ToolBatchError"),
    ({ failures, outcomes }) => {
      const members = membersOf.get(failures) ?? { exits: failures.map(Exit.fail), outcomes }
      const recovered = Effect.forEach(members.exits, (exit) => recoverMember(exit, handlers))
      return Effect.flatMap(recovered, (exits) => conclude({ ...members, exits }))
    }
  )
)
