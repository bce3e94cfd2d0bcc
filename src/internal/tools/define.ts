/** The three kinds of tool, and how the handler of each is called. */
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import { quote } from "../base/index.ts"
import { ToolDefect } from "../contract/index.ts"
import type * as Tool from "../contract/Tool.ts"
import { isDeclared, whenReady } from "../schemas/index.ts"
import { type Definition, definitionOf, revise, type Work } from "./definition.ts"
import { type Options, toolFrom } from "./tool-options.ts"

export const define = (name: string, options: Options<(input: unknown, call: Tool.Call) => Work>): Tool.Any =>
  toolFrom(name, options, (input, attempt) => {
    const work: unknown = options.run(input, {
      ...attempt,
      // Yielding lets a reader that keeps up see every update of a tight loop.
      progress: (update) => Effect.suspend(() => (attempt.progress(update), Effect.yieldNow())),
      attach: (attachment) => Effect.sync(() => attempt.attach(attachment))
    })
    if (Effect.isEffect(work)) return work as Work // Its services are those of the batch.
    // An async handler is already running. Unobserved, its rejection would end the process.
    if (Predicate.isPromiseLike(work)) work.then(undefined, () => {})
    const advice =
      Object.prototype.toString.call(work) === "[object Generator]"
        ? "Wrap it in Effect.gen."
        : "Use Tool.fromPromise for it."
    return Effect.die(new TypeError(`The handler of ${quote(name)} did not return an Effect. ${advice}`))
  })

export const definePromise = (
  name: string,
  options: Options<(input: unknown, call: Tool.PromiseCall) => unknown>
): Tool.Any => {
  const tool: Tool.Any = toolFrom(name, options, (input, attempt) =>
    Effect.async((resume) => {
      // An `AbortSignal` costs more than the rest of a call, so it is made only if it is read or aborted.
      let made: AbortController | undefined
      const controller = (): AbortController => (made ??= new AbortController())
      const call: Tool.PromiseCall = {
        ...attempt,
        get signal() {
          return controller().signal
        }
      }
      const returned = (value: unknown): void => {
        // An Option or an Either is an Effect too, but a fair result. With a schema, the schema decides.
        const fair =
          !Effect.isEffect(value) || Option.isOption(value) || Either.isEither(value) || options.output !== undefined
        if (fair) resume(Effect.succeed(value))
        else
          resume(
            Effect.die(
              new TypeError(
                `The handler of ${quote(name)} returned an Effect, which nothing would run. Use Tool.make for it.`
              )
            )
          )
      }
      // A rejection is how a promise reports a passing fault, so it is a typed failure that `Tool.retry` can see.
      const threw = (thrown: unknown): void =>
        resume(
          Effect.fail(isDeclared(definitionOf(tool).failure, thrown) ? thrown : new ToolDefect({ defect: thrown }))
        )
      try {
        Promise.resolve(options.run(input, call)).then(returned, threw)
      } catch (thrown) {
        threw(thrown)
      }
      return Effect.sync(() => controller().abort())
    })
  )
  return tool
}

export const defineExternal = (name: string, options: Tool.Options<unknown, unknown, unknown>): Tool.Any => {
  const handler: Definition["handler"] = (_input, _attempt, { answer }, tool) => {
    const { failure, output } = definitionOf(tool)
    const [codec, value] =
      answer?._tag === "Failure"
        ? [failure, answer.error]
        : [output, answer?._tag === "Result" ? answer.value : undefined]
    const checked = codec?.decode(value) ?? Either.right(value)
    // It passed this schema when it was handed in, so it fails now only if the schema has changed.
    const result = Effect.flatMap(whenReady(checked), Effect.orDie)
    return answer?._tag === "Failure" ? Effect.flatMap(result, Effect.fail) : result
  }
  return revise(toolFrom(name, { ...options, run: handler }, handler), { external: true })
}
