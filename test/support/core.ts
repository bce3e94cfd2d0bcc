import { Cause, Effect, Fiber, HashMap, Logger, TestClock } from "effect"
import type { Duration } from "effect"
import { Batch, type Outcome, type Tool, Toolkit } from "effect-toolcall"

export const SECRET = "sk-planted-4f9a"

let serial = 0
export const call = (name: string, args: unknown = {}, id = `c${++serial}`) => ({ id, name, arguments: args })

export const kind = (outcome: Outcome.Outcome) => (outcome._tag === "Failure" ? outcome.error._tag : outcome._tag)

export const errorOf = (outcome: Outcome.Outcome | undefined): any => {
  if (outcome?._tag !== "Failure") throw new Error(`Expected a failure, got ${outcome?._tag}: ${outcome?.text}`)
  return outcome.error
}

export const valueOf = (outcome: Outcome.Outcome | undefined): any => {
  if (outcome?._tag !== "Success") throw new Error(`Expected a success, got ${outcome?._tag}: ${outcome?.text}`)
  return outcome.value
}

export const silent = Effect.provide(Logger.remove(Logger.defaultLogger))

/** The outcome of one call to one tool. */
export const once = (
  tool: Tool.Tool<string, unknown, unknown, unknown, never, "denies">,
  args: unknown = {},
  options?: Batch.Options
) =>
  Batch.settle(Toolkit.make(tool), [call(tool.name, args)], options).pipe(
    Effect.map(([outcome]): Outcome.Outcome => outcome!),
    silent
  )

/** Runs `effect` while the test clock moves on by `time`. */
export const within =
  (time: Duration.DurationInput) =>
  <A, E, R>(effect: Effect.Effect<A, E, R>) =>
    Effect.flatMap(Effect.fork(effect), (fiber) => Effect.zipRight(TestClock.adjust(time), Fiber.join(fiber)))

export const captureLogs = () => {
  const lines: Array<{ message: string; cause: string; annotations: Record<string, unknown> }> = []
  const logger = Logger.make(({ annotations, cause, message }) => {
    lines.push({
      message: String(message),
      cause: Cause.isEmpty(cause) ? "" : Cause.pretty(cause),
      annotations: Object.fromEntries(HashMap.entries(annotations))
    })
  })
  return { lines, capture: Effect.provide(Logger.replace(Logger.defaultLogger, logger)) }
}

export const isWellFormed = (text: string) => !/\p{Surrogate}/u.test(text)

export const seeded = (numRuns: number) => ({ fastCheck: { seed: 20261225, numRuns } })
