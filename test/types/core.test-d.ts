import { Context, Data, Effect, Layer, Schedule, Schema, type Scope, type Stream } from "effect"
import {
  Batch,
  type InvalidToolArgs,
  type InvalidToolOutput,
  Outcome,
  Tool,
  type ToolBatchError,
  type ToolDefect,
  type ToolExecutionError,
  Toolkit,
  type ToolNotFound,
  type ToolTimeout
} from "effect-toolcall"
import { expectTypeOf, test } from "vitest"

class Gone extends Schema.TaggedError<Gone>()("Gone", {}) {}
class SqlError extends Data.TaggedError("SqlError") {}
class Db extends Context.Tag("Db")<Db, { readonly total: Effect.Effect<number, SqlError | Gone> }>() {}
class Audit extends Context.Tag("Audit")<Audit, { readonly note: Effect.Effect<void, "full"> }>() {}

const refund = Tool.make("refund", {
  description: "",
  input: Schema.Struct({ at: Schema.Date }),
  output: Schema.Struct({ total: Schema.Number, state: Schema.Literal("paid") }),
  failure: Gone,
  run: () => Effect.flatMap(Db, (db) => Effect.map(db.total, (total) => ({ total, state: "paid" as const })))
})
const search = Tool.fromPromise("search", {
  description: "",
  input: Schema.Struct({ query: Schema.String }),
  failure: Gone,
  readOnly: true,
  run: async ({ query }) => [query]
})
const toolkit = Toolkit.make(refund, search)

type Receipt = { readonly total: number; readonly state: "paid" }
type Failures<Name extends string, E> =
  InvalidToolArgs<Name> | ToolExecutionError<Name, E> | InvalidToolOutput<Name> | ToolTimeout<Name>
type All = Failures<"refund", SqlError | Gone> | Failures<"search", Gone> | ToolNotFound
type Successes = Outcome.Success<"refund", Receipt> | Outcome.Success<"search", Array<string>>

const channels = <A, E, R>(_: Effect.Effect<A, E, R>) => ({}) as { a: A; e: E; r: R }

test("a direct call has the tool's exact success, error and requirement types", () => {
  const { a, e, r } = channels(Tool.call(refund, { at: new Date() }))
  expectTypeOf(a).toEqualTypeOf<Receipt>()
  expectTypeOf(e).toEqualTypeOf<Failures<"refund", SqlError | Gone>>()
  expectTypeOf(r).toEqualTypeOf<Db>()
  // @ts-expect-error the input is the decoded type
  void Tool.call(refund, { at: "2030-01-02" })
  // @ts-expect-error the input is required
  void Tool.call(refund)
})

test("a handler must give the output's type", () => {
  const output = Schema.Struct({ state: Schema.Literal("paid") })
  Tool.make("t", { description: "", output, run: (_) => Effect.succeed({ state: "paid" }) })
  const tool = Tool.fromPromise("t", { description: "", output, run: async (_) => ({ state: "paid" }) })
  expectTypeOf<Tool.Output<typeof tool>>().toEqualTypeOf<{ readonly state: "paid" }>()
  // @ts-expect-error not the literal
  Tool.make("t", { description: "", output, run: (_) => Effect.succeed({ state: "open" }) })
  // @ts-expect-error not the literal
  Tool.fromPromise("t", { description: "", output, run: async (_) => ({ state: "open" }) })
  // @ts-expect-error a promise is not an Effect
  Tool.make("t", { description: "", run: async () => 1 })
})

test("a batch has the toolkit's exact types", () => {
  const run = channels(Batch.run(toolkit, []))
  expectTypeOf(run.a).toEqualTypeOf<ReadonlyArray<Successes>>()
  expectTypeOf(run.e.failures).toEqualTypeOf<ReadonlyArray<All>>()
  expectTypeOf(run.e).toExtend<ToolBatchError<All>>()
  expectTypeOf(run.r).toEqualTypeOf<Db>()
  const settle = channels(Batch.settle(toolkit, []))
  expectTypeOf(settle.e).toBeNever()
  expectTypeOf(settle.a.filter(Outcome.isSuccess)).toEqualTypeOf<Array<Successes>>()
  expectTypeOf(channels(Batch.start(toolkit, [])).r).toEqualTypeOf<Db | Scope.Scope>()
  expectTypeOf(Batch.stream(toolkit, [])).toEqualTypeOf<
    Stream.Stream<Batch.Event<Toolkit.Outcome<typeof toolkit>>, never, Db>
  >()
})

test("Batch.all keeps the shape", () => {
  const one = Tool.call(search, { query: "" })
  expectTypeOf(channels(Batch.all([one, Tool.call(refund, { at: new Date() })])).a).toEqualTypeOf<
    [Array<string>, Receipt]
  >()
  const record = channels(Batch.all({ one }))
  expectTypeOf(record.a).toEqualTypeOf<{ one: Array<string> }>()
  expectTypeOf(record.e.failures).toEqualTypeOf<ReadonlyArray<Failures<"search", Gone>>>()
})

test("narrowing on toolName narrows the rest", () => {
  expectTypeOf<Successes["toolName"]>().toEqualTypeOf<"refund" | "search">()
  for (const [error, success] of [] as Array<[All, Successes]>) {
    if (error._tag === "ToolExecutionError" && error.toolName === "search")
      expectTypeOf(error.reason).toEqualTypeOf<Gone | ToolDefect>()
    if (success.toolName === "refund") expectTypeOf(success.value).toEqualTypeOf<Receipt>()
  }
})

test("a new failure breaks an exhaustive handler", () => {
  const explain = (error: Extract<Tool.Failure<typeof search>, { _tag: "ToolExecutionError" }>["reason"]): string => {
    switch (error._tag) {
      case "Gone":
      case "ToolDefect":
        return error._tag
      default:
        return error satisfies never
    }
  }
  const wider = search.pipe(Tool.use((next) => Effect.zipRight(new SqlError(), next)))
  void Tool.call(search, { query: "" }).pipe(
    Effect.catchTag("ToolExecutionError", ({ reason }) => Effect.succeed(explain(reason)))
  )
  expectTypeOf<Tool.Failure<typeof wider>>().toEqualTypeOf<Failures<"search", Gone | SqlError>>()
  void Tool.call(wider, { query: "" }).pipe(
    // @ts-expect-error SqlError is not handled
    Effect.catchTag("ToolExecutionError", ({ reason }) => Effect.succeed(explain(reason)))
  )
})

test("catchTags removes handled tags, down to never", () => {
  const zero = () => Effect.succeed(0)
  const partly = Batch.run(toolkit, []).pipe(
    Batch.catchTags({
      ToolNotFound: (error) => Effect.succeed(error.available.length),
      ToolExecutionError: (error) => {
        expectTypeOf(error.toolName).toEqualTypeOf<"refund" | "search">()
        return zero()
      },
      InvalidToolArgs: zero,
      InvalidToolOutput: zero
    })
  )
  expectTypeOf(channels(partly).e.failures).toEqualTypeOf<
    ReadonlyArray<ToolTimeout<"refund"> | ToolTimeout<"search">>
  >()
  const wholly = channels(Batch.catchTags(partly, { ToolTimeout: () => Effect.as(Audit, "late" as const) }))
  expectTypeOf(wholly.e).toBeNever()
  expectTypeOf(wholly.r).toEqualTypeOf<Db | Audit>()
  expectTypeOf(wholly.a[0]!).toEqualTypeOf<Successes | number | "late">()
  expectTypeOf(channels(Batch.catchTags(partly, { ToolTimeout: () => new SqlError() })).e.failures).toEqualTypeOf<
    ReadonlyArray<SqlError>
  >()
  const maybe: { ToolTimeout?: typeof zero } = {}
  expectTypeOf(channels(Batch.catchTags(partly, maybe)).e).not.toBeNever()
  // @ts-expect-error no tool here can be denied
  void Batch.catchTags(partly, { ToolTimeout: zero, ToolDenied: zero })
})

test("a missing service does not compile", () => {
  // @ts-expect-error Db is missing
  void Effect.runPromise(Batch.settle(toolkit, []))
  const provided = refund.pipe(
    Tool.provide(
      Layer.effect(
        Db,
        Effect.flatMap(Audit, (audit) => Effect.as(audit.note, { total: Effect.succeed(1) }))
      )
    )
  )
  expectTypeOf<Tool.Services<typeof provided>>().toEqualTypeOf<Audit>()
  expectTypeOf<Tool.Failure<typeof provided>>().toEqualTypeOf<Failures<"refund", SqlError | Gone | "full">>()
  const offload = () => Effect.as(Audit, "")
  expectTypeOf(channels(Batch.settle(Toolkit.make(search), [], { offload })).r).toEqualTypeOf<Audit>()
})

test("policies widen the types by exactly what they can cause", () => {
  const guarded = search.pipe(
    Tool.exclusive,
    Tool.lockBy(({ query }) => query),
    Tool.retry(Schedule.recurs(2).pipe(Schedule.whileInput((error: Gone | ToolDefect) => error._tag === "ToolDefect"))),
    Tool.retry(Schedule.once),
    Tool.use((next, { input }) => {
      expectTypeOf(input.query).toBeString()
      return next
    })
  )
  expectTypeOf(guarded).toEqualTypeOf<typeof search>()
  const audited = toolkit.pipe(
    Toolkit.use((next) => Effect.flatMap(Audit, (audit) => Effect.zipRight(audit.note, next)))
  )
  expectTypeOf<Toolkit.Services<typeof audited>>().toEqualTypeOf<Db | Audit>()
  expectTypeOf<Toolkit.Failure<typeof audited>>().toEqualTypeOf<
    Failures<"refund", SqlError | Gone | "full"> | Failures<"search", Gone | "full"> | ToolNotFound
  >()
  // @ts-expect-error middleware for every tool cannot make up a result
  Toolkit.use(toolkit, () => Effect.succeed(1))
})

test("pick, omit, prefix and merge keep the types", () => {
  expectTypeOf(toolkit.pipe(Toolkit.pick("search")).tools[0]!).toEqualTypeOf<typeof search>()
  expectTypeOf(Toolkit.omit(toolkit, "search").tools[0]!).toEqualTypeOf<typeof refund>()
  const merged = Toolkit.merge(toolkit, Toolkit.prefix(toolkit, "x_"))
  expectTypeOf(merged.tools[0]!.name).toEqualTypeOf<"refund" | "search" | "x_refund" | "x_search">()
  // @ts-expect-error no such tool
  Toolkit.pick(toolkit, "nope")
})
