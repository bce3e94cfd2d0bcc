import { Context, Data, Effect, FastCheck as fc, Layer, Schedule, Schema, type Scope } from "effect"
import {
  type Approver,
  Batch,
  type InvalidToolArgs,
  type InvalidToolOutput,
  Tool,
  type ToolBatchError,
  type ToolDefect,
  type ToolDenied,
  type ToolExecutionError,
  Toolkit,
  type ToolTimeout
} from "effect-toolcall"
import { Agent } from "effect-toolcall/agent"
import { Durable } from "effect-toolcall/durable"
import {
  checkRun,
  checkToolkit,
  type RunCheckFailed,
  type RunFault,
  type ToolkitCheckFailed,
  type ToolkitReport
} from "effect-toolcall/testing"
import { expectTypeOf, test } from "vitest"

class Full extends Schema.TaggedError<Full>()("Full", { beds: Schema.Number }) {}
class OverQuota extends Schema.TaggedError<OverQuota>()("OverQuota", {}) {}
class SqlError extends Data.TaggedError("SqlError") {}
class Db extends Context.Tag("Db")<Db, { readonly beds: Effect.Effect<number, Full> }>() {}
class Url extends Context.Tag("Url")<Url, string>() {}

const description = ""
const input = Schema.Struct({ ward: Schema.String, nights: Schema.Number })
type Stay = typeof input.Type
const admit = Tool.make("admit", {
  description,
  input,
  failure: Full,
  idempotent: true,
  run: () => Effect.flatMap(Db, ({ beds }) => beds)
})
const ping = Tool.fromPromise("ping", { description, readOnly: true, run: () => "pong" })
const toolkit = Toolkit.make(admit, ping)
const stay: Stay = { ward: "a", nights: 1 }
const dbLayer = Layer.effect(Db, Effect.zipRight(Url, Effect.fail(new SqlError())))

type Own<Name extends string> = InvalidToolArgs<Name> | InvalidToolOutput<Name> | ToolTimeout<Name>
type NamesOf<K extends Toolkit.Toolkit> = Toolkit.Tools<K>["name"]
const channels = <A, E, R>(_: Effect.Effect<A, E, R>) => ({}) as { a: A; e: E; r: R }

test("unwrapReason puts each reason in the place of its wrapper, one level deep", () => {
  expectTypeOf(Tool.call(admit, stay).pipe(Tool.unwrapReason)).toEqualTypeOf<
    Effect.Effect<number, Full | Own<"admit">, Db>
  >()
  expectTypeOf(channels(Tool.unwrapReason(Tool.call(ping))).e).toEqualTypeOf<Own<"ping">>()
  const outer = Tool.make("outer", { description, run: () => Tool.call(admit, stay) })
  expectTypeOf(channels(Tool.unwrapReason(Tool.call(outer))).e).toEqualTypeOf<
    Own<"outer"> | Own<"admit"> | ToolExecutionError<"admit", Full>
  >()
  expectTypeOf(channels(Tool.unwrapReason(Effect.fail("other" as const))).e).toEqualTypeOf<"other">()
})

test("after unwrapReason, catchTags takes the reasons' own tags", () => {
  const batch = Tool.unwrapReason(Batch.all([Tool.call(admit, stay), Tool.call(ping)]))
  expectTypeOf(channels(batch).e).toEqualTypeOf<ToolBatchError<Full | Own<"admit"> | Own<"ping">, [number, string]>>()
  const handled = batch.pipe(Batch.catchTags({ Full: ({ beds }) => Effect.succeed(beds) }))
  expectTypeOf(channels(handled).e.failures).toEqualTypeOf<ReadonlyArray<Own<"admit"> | Own<"ping">>>()
  // @ts-expect-error the wrapper is gone
  void batch.pipe(Batch.catchTags({ ToolExecutionError: () => Effect.void }))
})

test("a parent is the call of a handler of either kind", () => {
  const tied = Tool.make("t", { description, run: (_, parent) => Tool.call(ping, {}, { parent }) })
  expectTypeOf<Tool.Output<typeof tied>>().toBeString()
  Tool.fromPromise("t", { description, run: (_, parent) => Effect.runPromise(Tool.call(ping, {}, { parent })) })
  // @ts-expect-error a key is not a call
  void Tool.call(ping, {}, { parent: "key" })
})

test("Toolkit.provide trades services, adds the layer's errors, and keeps each gate", () => {
  const provided = Toolkit.make(Tool.requireApproval(admit)).pipe(Toolkit.provide(dbLayer))
  expectTypeOf(provided.tools[0]!).toEqualTypeOf<Tool.Tool<"admit", Stay, number, Full | SqlError, Url, "asks">>()
  expectTypeOf<Toolkit.Services<typeof provided>>().toEqualTypeOf<Url | Approver>()
  expectTypeOf<ToolDenied<"admit">>().toExtend<Toolkit.Failure<typeof provided>>()
  const shared = Toolkit.provide(toolkit, Context.make(Db, { beds: Effect.succeed(1) }))
  expectTypeOf<Toolkit.Services<typeof shared>>().toBeNever()
  const opens = Toolkit.make(Tool.make("t", { description, run: () => Effect.addFinalizer(() => Effect.void) }))
  const [callers, own] = [Toolkit.provide(opens, dbLayer), Toolkit.provide(opens, Layer.scope)]
  expectTypeOf<Toolkit.Services<typeof callers>>().toEqualTypeOf<Scope.Scope | Url>()
  expectTypeOf<Toolkit.Services<typeof own>>().toBeNever()
  // @ts-expect-error a tag is not its service
  Toolkit.provide(toolkit, Db)
})

test("middleware takes its options in both forms", () => {
  const options = { failure: OverQuota, timed: false }
  type Limited = Tool.Tool<"admit", Stay, number, Full | OverQuota, Db>
  expectTypeOf(admit.pipe(Tool.use((next) => Effect.zipRight(new OverQuota(), next), options))).toEqualTypeOf<Limited>()
  expectTypeOf(Tool.use(admit, (next) => Effect.zipRight(new OverQuota(), next), options)).toEqualTypeOf<Limited>()
  const limited = Toolkit.make(admit).pipe(Toolkit.use((next) => Effect.zipRight(new OverQuota(), next), options))
  expectTypeOf(limited.tools[0]!).toEqualTypeOf<Limited>()
  // @ts-expect-error a class of Data has no schema
  Tool.use(admit, (next) => next, { failure: SqlError })
  // @ts-expect-error no such option
  Toolkit.use(toolkit, (next) => next, { timeout: false })
})

test("withOptions gives the new name as a literal, and keeps the rest", () => {
  type Named<Name extends string> = Tool.Tool<Name, Stay, number, Full, Db, "asks">
  const gated = Tool.requireApproval(admit)
  expectTypeOf(gated.pipe(Tool.withOptions({ name: "book" }))).toEqualTypeOf<Named<"book">>()
  expectTypeOf(Tool.withOptions(gated, { description, timeout: "1 second" })).toEqualTypeOf<Named<"admit">>()
  expectTypeOf(Tool.withOptions(gated, { name: "book" as "book" | undefined })).toEqualTypeOf<Named<"book" | "admit">>()
  // @ts-expect-error it would change what is safe
  Tool.withOptions(admit, { name: "book", readOnly: true })
  // @ts-expect-error not a duration
  admit.pipe(Tool.withOptions({ timeout: "soon" }))
})

test("omit drops from the type only the names that are sure to go", () => {
  const either = "admit" as "admit" | "ping"
  const some: Array<"admit"> = []
  const namesOf = <K extends Toolkit.Toolkit>(_: K) => "" as NamesOf<K>
  expectTypeOf(namesOf(Toolkit.omit(toolkit, either))).toEqualTypeOf<"admit" | "ping">()
  expectTypeOf(namesOf(toolkit.pipe(Toolkit.omit(either)))).toEqualTypeOf<"admit" | "ping">()
  expectTypeOf(namesOf(Toolkit.omit(toolkit, ...some))).toEqualTypeOf<"admit" | "ping">()
  expectTypeOf(namesOf(Toolkit.omit(toolkit, "ping", ...some))).toEqualTypeOf<"admit">()
  expectTypeOf(namesOf(Toolkit.omit(toolkit, ...some, "ping"))).toEqualTypeOf<"admit">()
  expectTypeOf(namesOf(Toolkit.omit(toolkit, ...(["admit", "ping"] as const)))).toBeNever()
  expectTypeOf(namesOf(Toolkit.omit(toolkit, ...([] as unknown as ["admit"] | ["ping"])))).toEqualTypeOf<
    "admit" | "ping"
  >()
  expectTypeOf(namesOf(toolkit.pipe(Toolkit.omit("admit")))).toEqualTypeOf<"ping">()
  expectTypeOf(namesOf(Toolkit.omit<typeof admit | typeof ping, "ping">(toolkit, "ping"))).toEqualTypeOf<"admit">()
  // @ts-expect-error no such tool
  Toolkit.omit(toolkit, "nope")
  // @ts-expect-error no such tool
  toolkit.pipe(Toolkit.omit("nope"))
})

test("a handler with no `input` can read no field", () => {
  // @ts-expect-error there is no patient
  Tool.make("t", { description, run: ({ patient }) => Effect.succeed(patient) })
  // @ts-expect-error there is no patient
  Tool.fromPromise("t", { description, run: (given) => given.patient })
  const annotated = Tool.make("t", { description, run: (_: Record<string, never>) => Effect.void })
  expectTypeOf<Tool.Input<typeof annotated>>().toEqualTypeOf<Record<string, never>>()
  // @ts-expect-error nor can a caller pass one
  void Tool.call(ping, { patient: 1 })
})

test("an `input` that cannot be an object is refused, and one that is generic is not", () => {
  const run = () => Effect.void
  // @ts-expect-error a string
  Tool.make("t", { description, input: Schema.String, run })
  // @ts-expect-error a string on the wire
  Tool.fromPromise("t", { description, input: Schema.Date, run: () => 1 })
  // @ts-expect-error a number
  Tool.external("t", { description, input: Schema.Int })
  // @ts-expect-error a list
  Tool.make("t", { description, input: Schema.Array(input), run })
  Tool.make("t", { description, input: Schema.Struct({ indexOf: Schema.Number }), run })
  Tool.make("t", { description, input: Schema.Union(input, Schema.String), run })
  Tool.make("t", { description, input: Schema.Record({ key: Schema.String, value: Schema.Number }), run })
  const ofAny = <I extends Tool.AnySchema>(given: I) => Tool.make("t", { description, input: given, run })
  const ofSchema = <A, I>(given: Schema.Schema<A, I>) => Tool.make("t", { description, input: given, run })
  const ofFields = <F extends Record<string, typeof Schema.String>>(
    given: Schema.Schema<Schema.Struct.Type<F>, Schema.Struct.Encoded<F>>
  ) => Tool.make("t", { description, input: given, run })
  const ofRecord = <A, I extends Record<string, unknown>>(given: Schema.Schema<A, I>) =>
    Tool.make("t", { description, input: given, run })
  expectTypeOf(ofAny(input)).toEqualTypeOf(ofSchema(input))
  expectTypeOf([ofFields, ofRecord]).toBeArray()
})

test("pick and omit that are kept for later leave each tool its types", () => {
  const [onlyAdmit, withoutPing] = [Toolkit.pick("admit"), Toolkit.omit("ping")]
  expectTypeOf(toolkit.pipe(onlyAdmit).tools[0]!).toEqualTypeOf<typeof admit>()
  expectTypeOf(withoutPing(toolkit).tools[0]!).toEqualTypeOf<typeof admit>()
  // @ts-expect-error no such tool
  toolkit.pipe(Toolkit.pick("nope"))
})

test("a policy that is kept for later leaves each tool its types, and refuses a misfit", () => {
  const twice = Tool.retry(Schedule.recurs(2))
  const whileFull = Tool.retry(Schedule.recurWhile((error: Full) => error.beds === 0))
  const byWard = Tool.lockBy(({ ward }: { readonly ward: string }) => ward)
  const globally = Tool.lockBy(() => "all")
  expectTypeOf(admit.pipe(twice, whileFull, byWard, globally)).toEqualTypeOf<typeof admit>()
  expectTypeOf(byWard(twice(admit))).toEqualTypeOf<typeof admit>()
  expectTypeOf(ping.pipe(twice, globally)).toEqualTypeOf<typeof ping>()
  const logged = Tool.use((next: Effect.Effect<number, Full, Db>) => next)
  expectTypeOf(admit.pipe(logged)).toEqualTypeOf<typeof admit>()
  // @ts-expect-error its schedule cannot take a ToolDefect
  ping.pipe(whileFull)
  // @ts-expect-error it has no ward
  ping.pipe(byWard)
})

test("a policy that is written in place still knows the tool's types", () => {
  const guarded = admit.pipe(
    Tool.retry(Schedule.recurWhile((error) => error.beds === 0)),
    Tool.lockBy(({ ward }) => ward)
  )
  expectTypeOf(guarded).toEqualTypeOf<typeof admit>()
  // @ts-expect-error no such field
  admit.pipe(Tool.lockBy(({ bed }) => bed))
})

test("only after a replay can the reason of RunStopped be a ToolDefect", () => {
  type ReasonIn<E> = Extract<E, { _tag: "RunStopped" }> extends { error: { reason: infer Reason } } ? Reason : never
  const options = { toolkit, stopOn: ["Full"] } as const
  const started = channels(Agent.start({ ...options, prompt: "" })).e
  const resumed = channels(Agent.resume({ ...options, runId: "" })).e
  const awaited = channels(Durable.await(Durable.agent("job", options), "")).e
  expectTypeOf<ReasonIn<typeof started>["_tag"]>().toEqualTypeOf<"Full">()
  expectTypeOf<ReasonIn<typeof resumed>["_tag"]>().toEqualTypeOf<"Full" | "ToolDefect">()
  expectTypeOf<ToolDefect>().toExtend<ReasonIn<typeof awaited>>()
})

test("checkToolkit gives a report only when it is strict, and knows the toolkit's names", () => {
  expectTypeOf(checkToolkit(toolkit, { runs: 5 })).toEqualTypeOf<Effect.Effect<void, ToolkitCheckFailed, Db>>()
  expectTypeOf(toolkit.pipe(checkToolkit)).toEqualTypeOf<Effect.Effect<void, ToolkitCheckFailed, Db>>()
  const observe = Effect.zipRight(Url, new SqlError())
  const { a, e, r } = channels(
    checkToolkit(toolkit, { strict: true, observe, arguments: { admit: fc.constant(stay) }, allow: { ping: ["Leak"] } })
  )
  expectTypeOf(a).toEqualTypeOf<ToolkitReport<"admit" | "ping">>()
  expectTypeOf(e._tag).toEqualTypeOf<"ToolkitCheckFailed" | "SqlError">()
  expectTypeOf<Exclude<typeof e, SqlError>["report"]["problems"][number]["toolName"]>().toExtend<"admit" | "ping">()
  expectTypeOf(r).toEqualTypeOf<Db | Url>()
  // @ts-expect-error no such tool
  void checkToolkit(toolkit, { strict: true, allow: { pong: [] } })
  // @ts-expect-error no such tool
  void checkToolkit(toolkit, { strict: true, arguments: { pong: fc.constant({}) } })
  // @ts-expect-error no such kind
  void checkToolkit(toolkit, { strict: true, allow: { ping: ["Bug"] } })
  // @ts-expect-error only a strict check looks for secrets
  void checkToolkit(toolkit, { secrets: ["key"] })
})

test("checkRun takes the layer's services off the requirements, and types the outcomes", () => {
  const checked = checkRun(toolkit, {
    layer: dbLayer,
    steps: [[{ name: "admit", arguments: stay }, { name: "ping" }]],
    invariant: ({ fault, outcomes: [first] }) => {
      expectTypeOf(fault).toEqualTypeOf<RunFault | undefined>()
      if (first?._tag === "Success" && first.toolName === "admit") expectTypeOf(first.value).toBeNumber()
      return Effect.as(Db, true)
    }
  })
  expectTypeOf(checked).toEqualTypeOf<Effect.Effect<{ readonly trials: number }, RunCheckFailed | SqlError, Url>>()
  expectTypeOf(channels(checkRun(toolkit)).r).toEqualTypeOf<Db>()
  // @ts-expect-error no such tool
  void checkRun(toolkit, { steps: [[{ name: "pong" }]] })
  // @ts-expect-error no such fault
  void checkRun(toolkit, { faults: ["hang"] })
})
