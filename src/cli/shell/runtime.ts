/** Runs a command's effect as a process: its logs, its signals, and errors that tools leave behind. */
import { inspect } from "node:util"
import * as Cause from "effect/Cause"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as ExecutionStrategy from "effect/ExecutionStrategy"
import * as Exit from "effect/Exit"
import * as FiberId from "effect/FiberId"
import * as Logger from "effect/Logger"
import * as Scope from "effect/Scope"
import { printable } from "../../internal/base/index.ts"
import { atExit, type CommandError, exitCodes } from "./command.ts"
import { paint } from "./terminal.ts"

const printLines = (text: string): void => void process.stderr.write(`${text.split("\n").map(printable).join("\n")}\n`)

const logger = Logger.make(({ annotations, cause, logLevel, message }) => {
  const words = [message].flat().map((part) => (typeof part === "string" ? part : inspect(part)))
  const labels = Array.from(
    annotations,
    ([key, value]) => `${key}=${typeof value === "string" ? value : inspect(value)}`
  )
  const trace = Cause.isEmpty(cause) ? "" : `\n${Cause.pretty(cause, { renderErrorCause: true }).replace(/^/gm, "  ")}`
  process.stderr.write(`${paint("dim", logLevel.label)} `)
  printLines([...words, ...labels].join(" ") + trace)
})

const finish = async <A>(work: Effect.Effect<A, CommandError>): Promise<A> => {
  const exit = await Effect.runPromiseExit(Effect.provide(work, Logger.replace(Logger.defaultLogger, logger)))
  if (Exit.isFailure(exit)) throw Cause.squash(exit.cause)
  return exit.value
}

/** Gives a resource that lasts until the command has ended. */
export const acquire = <A>(resource: Effect.Effect<A, CommandError, Scope.Scope>): Promise<A> => {
  const scope = Effect.runSync(Scope.make(ExecutionStrategy.parallel))
  atExit.push(() => finish(Scope.close(scope, Exit.void)))
  return finish(Scope.extend(resource, scope))
}

/**
 * `stopped` gives the exit code once the process is asked to stop, and `program` decides what to do about it. A second
 * signal ends the process at once. If `absorb` gives true, it has dealt with a Ctrl-C and the program goes on.
 */
export const runCommand = async (
  program: (stopped: Effect.Effect<number>) => Effect.Effect<number, CommandError, Scope.Scope>,
  absorb?: () => boolean
): Promise<number> => {
  const stopped = Deferred.unsafeMake<number>(FiberId.none)
  let [last, stopping] = [0, false]
  for (const signal of ["SIGINT", "SIGTERM"] as const) {
    process.on(signal, () => {
      // npm passes on the Ctrl-C that the terminal has already sent, so one key press can arrive twice.
      if (Date.now() - last < 300) return
      last = Date.now()
      if (signal === "SIGINT" && absorb?.() === true) return
      if (stopping) process.exit(exitCodes[signal])
      stopping = true
      Deferred.unsafeDone(stopped, Effect.succeed(exitCodes[signal]))
    })
  }
  // A stray timer or promise of one tool must not cost the other calls their results.
  process.on("uncaughtException", (error) => printLines(`toolcall: a tool left an error behind: ${inspect(error)}`))
  // Work that waits on nothing but a promise would let the process end without a word.
  const keepAlive = setInterval(() => {}, 2 ** 30)
  return finish(Effect.scoped(program(Deferred.await(stopped)))).finally(() => clearInterval(keepAlive))
}
