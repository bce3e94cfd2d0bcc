/** What a user can do to runs. Any process with the store can do it all, whether or not it is a runner. */
import type { SqlError } from "@effect/sql/SqlError"
import * as Cause from "effect/Cause"
import * as Clock from "effect/Clock"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type { YieldWrap } from "effect/Utils"
import { count, messageOf, millis, oneLine, quote, sameJson } from "../../internal/base/index.ts"
import type { Answer } from "../../internal/contract/index.ts"
import type { Filter, Job, Pending, RequestRef, Run, Summary } from "../Durable.ts"
import { RunConflict, RunNotFound, StoreError, ToolsChanged } from "../failures.ts"
import { answering, type Entries, expiring, type State } from "./answers.ts"
import { type Engine, pollMillis } from "./engine.ts"
import { type Definition, definitionOf, inputText } from "./job.ts"
import { outcomesOf, resultOf } from "./results.ts"
import type { Journal, Row, Rows } from "./rows.ts"
import { changeIn } from "./signature.ts"
import { format, newerFormat } from "./tables.ts"
import { inputOf, pendingOf, runOf, summaryOf } from "./view.ts"

type Operation<A> = Effect.Effect<A, unknown>

const isId = (id: unknown): boolean => typeof id === "string" && /^[^\p{Cc}\p{Cs}]{1,200}$/u.test(id)

/** The driver's own error says what happened, and its wrapper only that something did. */
export const storeError = (error: unknown): StoreError => {
  const cause: unknown = Object(error)._tag === "SqlError" ? (Object(error).cause ?? error) : error
  const message = Object(cause).message || Object(cause).code || messageOf(cause)
  return new StoreError({
    reason: "Failed",
    message: `The store cannot be used: ${oneLine(String(message), 500)}`,
    cause
  })
}

const isSqlError = (error: unknown): error is SqlError => Object(error)._tag === "SqlError"

export class Operations {
  private readonly watchers = new Map<string, Set<() => void>>()

  constructor(
    private readonly rows: Rows,
    private readonly engine: Engine,
    private readonly jobs: ReadonlyArray<Definition>
  ) {}

  start(job: Job, runId: string, given: unknown): Operation<void> {
    return this.operation(function* () {
      if (!isId(runId)) throw new TypeError("A run's id has 1 to 200 characters, none of them a control character.")
      const input = inputText(definitionOf(job), given)
      const row = yield* this.rows.create(runId, job.name, input)
      const same = row.job === job.name && sameJson(yield* this.rows.input(row), JSON.parse(input))
      if (!same) return yield* new RunConflict({ runId })
      yield* this.changed(row.status === "Blocked" ? ((yield* this.rows.notify(runId, false)) ?? row) : row)
    })
  }

  await(job: Job, runId: string): Operation<unknown> {
    return this.operation(function* () {
      const row = yield* this.until(
        runId,
        (found) => found.job !== job.name || (found.status !== "Running" && found.status !== "Paused")
      )
      const journal = yield* this.typed(job, row)
      if (row.status === "Blocked") return yield* new ToolsChanged({ runId, message: summaryOf(row).reason! })
      return yield* resultOf(definitionOf(job), row, journal)
    })
  }

  outcomes(job: Job, runId: string): Operation<unknown> {
    return this.operation(function* () {
      const row = yield* this.find(runId)
      return yield* outcomesOf(definitionOf(job), row, yield* this.typed(job, row))
    })
  }

  status(runId: string): Operation<Run> {
    return this.read(this.find(runId))
  }

  untilIdle(runId: string): Operation<Run> {
    return this.read(this.until(runId, ({ status }) => status !== "Running"))
  }

  list(filter: Filter = {}): Operation<Array<Summary>> {
    return this.operation(function* () {
      const limit = Math.min(count("limit", filter.limit ?? 100), 2 ** 31)
      return (yield* this.rows.list({ ...filter, limit })).map(summaryOf)
    })
  }

  pending(): Operation<Array<Pending>> {
    return this.operation(function* () {
      const [rows, now] = [yield* this.rows.asking, yield* Clock.currentTimeMillis]
      const readable = rows.filter((row) => row.format <= format)
      return (yield* Effect.forEach(readable, (row) =>
        Effect.map(this.rows.outline(row), (outline) => pendingOf(row, outline, now))
      )).flat()
    })
  }

  answer(given: RequestRef, answer: Answer, job?: Job): Operation<void> {
    const jobs = job === undefined ? this.jobs : [definitionOf(job), ...this.jobs]
    return this.amend(given.runId, (state) =>
      answering(state, given, answer, jobs.find(({ name }) => name === state.row.job)?.toolkit)
    )
  }

  expire(runId: string): Operation<void> {
    return this.amend(runId, (state) => Effect.succeed(expiring(state))).pipe(
      Effect.catchIf(
        (error) => error instanceof RunNotFound,
        () => Effect.void
      )
    )
  }

  cancel(runId: string): Operation<void> {
    return this.operation(function* () {
      const row = yield* this.find(runId)
      yield* this.changed((yield* this.rows.notify(runId, true)) ?? row)
    })
  }

  remove(which: { readonly runId: string } | { readonly olderThan: Duration.DurationInput }): Operation<number> {
    return this.operation(function* () {
      if ("runId" in which) return isId(which.runId) ? yield* this.rows.remove({ id: which.runId }) : 0
      const before = (yield* Clock.currentTimeMillis) - millis("olderThan", which.olderThan)
      return yield* this.rows.remove({ before: Math.max(0, Math.floor(before)) })
    })
  }

  /** Tells this process's waiters, and the engine. The row is stored, so if the engine fails a sweep makes up for it. */
  changed(row: Row, submit = true): Effect.Effect<void> {
    return Effect.suspend(() => {
      this.watchers.get(row.id)?.forEach((wake) => wake())
      const logged = (cause: Cause.Cause<unknown>): Effect.Effect<void> =>
        Effect.logWarning("A durable run could not be queued yet.", cause)
      return submit ? Effect.catchAllCause(this.engine.submit(row), logged) : Effect.void
    })
  }

  /** Adds answers while the run's row is locked, so that of two at once only one is stored. */
  private amend(runId: string, entriesOf: (state: State) => Operation<Entries>): Operation<void> {
    const { rows } = this
    const write = Effect.gen(this, function* () {
      const row = yield* this.find(runId, true)
      const entries = yield* entriesOf({ row, outline: yield* rows.outline(row), now: yield* Clock.currentTimeMillis })
      if (entries.length === 0) return undefined
      yield* rows.append(
        row,
        entries.map(([key, value]) => [key, JSON.stringify(value)])
      )
      return yield* rows.notify(runId, false)
    })
    return this.operation(function* () {
      const row = yield* rows.sql.withTransaction(write)
      if (row !== undefined) yield* this.changed(row)
    })
  }

  private find(runId: string, lock = false): Operation<Row> {
    return Effect.gen(this, function* () {
      const row = isId(runId) ? yield* lock ? this.rows.lock(runId) : this.rows.find(runId) : undefined
      if (row === undefined) return yield* new RunNotFound({ runId })
      return row.format > format ? yield* newerFormat(`The run ${quote(runId)}`, row.format) : row
    })
  }

  /** A change in this process ends the wait at once, and one in another at the next poll. */
  private until(runId: string, holds: (row: Row) => boolean): Operation<Row> {
    return Effect.suspend(() => {
      const [latch, watchers] = [Effect.unsafeMakeLatch(), this.watchers.get(runId) ?? new Set<() => void>()]
      const wake = (): void => latch.unsafeOpen()
      this.watchers.set(runId, watchers.add(wake))
      return Effect.gen(this, function* () {
        for (;;) {
          latch.unsafeClose()
          const row = yield* this.find(runId)
          if (holds(row)) return row
          yield* Effect.ignore(Effect.timeout(latch.await, pollMillis))
        }
      }).pipe(
        Effect.ensuring(Effect.sync(() => watchers.delete(wake) && watchers.size === 0 && this.watchers.delete(runId)))
      )
    })
  }

  /** The run can be deleted between the two reads. */
  private journal(row: Row): Operation<Journal> {
    return Effect.filterOrFail(
      this.rows.journal(row),
      (journal) => inputOf(journal) !== undefined,
      () => new RunNotFound({ runId: row.id })
    )
  }

  private read(found: Operation<Row>): Operation<Run> {
    return this.operation(function* () {
      const row = yield* found
      return runOf(row, yield* this.journal(row), yield* Clock.currentTimeMillis)
    })
  }

  /** The journal, if its values can have the job's types. */
  private typed(job: Job, row: Row): Operation<Journal> {
    return Effect.gen(this, function* () {
      if (row.job !== job.name) return yield* new RunNotFound({ runId: row.id })
      const journal = yield* this.journal(row)
      const message = changeIn(journal.keys(), definitionOf(job).offered)
      return message === undefined ? journal : yield* new ToolsChanged({ runId: row.id, message })
    })
  }

  private operation<A>(body: (this: Operations) => Generator<YieldWrap<Operation<unknown>>, A, never>): Operation<A> {
    // The SQL client dies of a commit that fails.
    return Effect.catchAllCause(Effect.gen(this, body), (cause) =>
      isSqlError(Cause.squash(cause)) ? Effect.fail(storeError(Cause.squash(cause))) : Effect.failCause(cause)
    )
  }
}
