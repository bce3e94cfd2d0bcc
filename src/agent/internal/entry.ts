/** The ways into the loop. */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Mailbox from "effect/Mailbox"
import * as Stream from "effect/Stream"
import { randomId } from "../../internal/base/index.ts"
import type { Model } from "../../model/Model.ts"
import type { Message } from "../../wire/Message.ts"
import type { Answer, Event, Input } from "../Agent.ts"
import { type Journal, JournalError } from "../Journal.ts"
import { handIn } from "./answers.ts"
import { type Ended, Loop, type LoopOptions } from "./loop.ts"
import { JournalRecord } from "./record.ts"

export const loopOf = (options: LoopOptions & Input): Loop => {
  const { messages = [], prompt } = options
  if (prompt === undefined && messages.length === 0) throw new TypeError("A run needs a `prompt` or some `messages`.")
  return new Loop(options, [
    ...messages,
    ...(prompt === undefined ? [] : [{ role: "user", content: prompt } satisfies Message])
  ])
}

export const runOnce = (options: LoopOptions & Input): Effect.Effect<Ended, unknown, Model> =>
  Effect.suspend(() => loopOf(options).run())

/** A tool can report without end, so updates are dropped while this many events wait for the reader. */
const maxBacklog = 1024

export const streamRun = (options: LoopOptions & Input): Stream.Stream<Event | Ended, unknown, Model> =>
  Stream.unwrapScoped(
    Effect.gen(function* () {
      const mailbox = yield* Mailbox.make<Event | Ended, unknown>()
      let backlog = 0
      const onEvent = (event: Event): void => {
        const update = event._tag === "Tool" && (event.event._tag === "Progress" || event.event._tag === "Retrying")
        if ((!update || backlog < maxBacklog) && mailbox.unsafeOffer(event)) backlog++
      }
      const finish = (exit: Exit.Exit<Ended, unknown>): Effect.Effect<boolean> =>
        Exit.isSuccess(exit) ? Effect.zipRight(mailbox.offer(exit.value), mailbox.end) : mailbox.failCause(exit.cause)
      yield* Effect.forkScoped(
        Effect.interruptible(Effect.flatMap(Effect.exit(runOnce({ ...options, onEvent })), finish))
      )
      return Stream.map(Mailbox.toStream(mailbox), (event) => (backlog--, event))
    })
  )

const owning = (
  acquire: Effect.Effect<JournalRecord, JournalError, Journal>,
  use: (record: JournalRecord) => Effect.Effect<Ended, unknown, Model>
): Effect.Effect<Ended, unknown, Journal | Model> =>
  Effect.flatMap(
    Effect.acquireUseRelease(
      acquire,
      (record) => Effect.map(use(record), (ended) => ({ ended, record })),
      (record) => record.release
    ),
    // A pause that could not be released could never be resumed.
    ({ ended: { messages, outcomes, usage }, ended, record: { fault } }) =>
      fault === undefined || ended._tag === "Done"
        ? Effect.succeed(ended)
        : new JournalError({ messages, outcomes, usage, ...fault })
  )

export const startRun = (
  options: LoopOptions & Input & { runId?: string }
): Effect.Effect<Ended, unknown, Journal | Model> =>
  Effect.suspend(() => {
    const loop = loopOf(options)
    return owning(JournalRecord.create(options.runId ?? randomId(16), loop.transcript.messages), (record) =>
      loop.run(record)
    )
  })

export const resumeRun = (
  options: LoopOptions & { runId: string; answers?: Record<string, Answer> }
): Effect.Effect<Ended, unknown, Journal | Model> =>
  owning(JournalRecord.open(options.runId), (record) =>
    Effect.flatMap(handIn(record, options.toolkit, options.answers ?? {}), () =>
      new Loop(options, record.messages).run(record)
    )
  )
