/** What a journal holds about a run's steps. As with its calls, these keys and values are a stored format. */
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { journalOfStep, type Kind, kind, requestKey, type RunRecord } from "../../internal/journal/index.ts"
import type { Model } from "../../model/Model.ts"
import type { Message } from "../../wire/Message.ts"
import { JournalError } from "../Journal.ts"
import type { RunJournal, Turn } from "../loop/index.ts"

/**
 * Messages and replies can come from a user's own code, and are stored as they came. To ask more of one than the loop
 * did would lock a run out of its own journal. So only what the loop relies on is checked.
 */
const trusting = <A>(checked: Schema.Schema.AnyNoContext, expected: string): Schema.Schema<A> => {
  const passes = Schema.is(checked)
  return Schema.declare((value): value is A => passes(value), { message: () => `expected ${expected}` })
}

export const Conversation: Schema.Schema<ReadonlyArray<Message>> = Schema.Array(
  trusting<Message>(
    Schema.Struct({ role: Schema.Literal("system", "user", "assistant", "tool"), content: Schema.String }),
    "a message, with its role and its content"
  )
)

const Reply = trusting<Model.Response>(
  Schema.Struct({ calls: Schema.Array(Schema.Object), text: Schema.String, usage: Schema.Object }),
  "a model's reply, with its calls, its text and its usage"
)

export const turns: Kind<Turn> = kind<Turn>(
  "step/",
  Schema.Struct({
    reply: Reply,
    tools: Schema.Array(Schema.String),
    toolChoice: Schema.Union(Schema.Literal("auto", "required", "none"), Schema.Struct({ name: Schema.String }))
  })
)

/** What the loop itself told the model after a step. */
export const said: Kind<string> = kind("said/", Schema.String)

export const stepKinds: ReadonlyArray<Kind<unknown>> = [turns, said]

export const runJournalOf = (record: RunRecord): RunJournal => ({
  runId: record.runId,
  recallTurn: (step) => record.entries.get(turns.key(step)),
  rememberTurn: (step, turn) => record.put(turns.key(step), turn),
  rememberSaid: (step, text) => record.put(said.key(step), text),
  rememberPause: (pending) =>
    Effect.forEach(pending, (request) => record.put(requestKey(request), request), { discard: true }),
  callsOf: (step) => journalOfStep(record, step),
  check: (transcript) => {
    const fault = record.faults.current
    return fault === undefined ? Effect.void : new JournalError({ ...transcript(), ...fault })
  }
})
