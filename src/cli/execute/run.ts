/** `toolcall run`. */
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Fiber from "effect/Fiber"
import * as Batch from "../../Batch.ts"
import { interruptedText } from "../../internal/pipeline/index.ts"
import { adoptTextCalls, type Result } from "../../wire/index.ts"
import { choiceFlag, type Command, countFlag, exitCodes, parseFlags } from "../shell/command.ts"
import { buildServices, loadTools, toolFlags, toolsHelp } from "../toolkit/load-tools.ts"
import { showProgress } from "./progress.ts"
import { readInput } from "../shell/read-text.ts"
import { runCommand } from "../shell/runtime.ts"
import { formats, readReply, wires } from "./saved-reply.ts"
import { table } from "./table.ts"
import { interactive, printJson, printResult, reserveStdout } from "../shell/terminal.ts"

const help = `Usage: toolcall run --tools <module> [options] [reply file]

Runs the tool calls in a model's reply, and prints the messages to send back as JSON.
With no file, or with -, it reads standard input.

Options:
${toolsHelp}
  --to <format>           ${formats.join(", ")}. Default: that of the reply.
  --concurrency <n>       How many calls run at once. Default: 64.
  --max-result-chars <n>  Where a result's text is cut. Default: 100000.
  --no-repair             Refuse arguments that would need mending.
  --text-calls            Also run calls to declared tools that the model wrote as text.
  --fail-fast             Interrupt the other calls at the first failure.
  --fail-on-error         Exit with 3 unless every call succeeded.
  --table                 Show the table of calls even without a terminal.
  -q, --quiet             Show no progress and no table.

The table and the log go to standard error, and can hold secrets. NO_COLOR turns colour off.

Exit codes:
  0    every call has a result, which may be a failure for the model to read
  1    the reply could not be read, or is a provider's error
  2    the options or the module could not be used
  3    a call did not succeed, under --fail-on-error
  70   an unexpected error
  130  interrupted by Ctrl-C (143 for SIGTERM); every call still has a result
`

export const run: Command = async (args) => {
  const { positionals, values: flags } = parseFlags("run", args, {
    ...toolFlags,
    to: { type: "string" },
    concurrency: { type: "string" },
    "max-result-chars": { type: "string" },
    "no-repair": { type: "boolean" },
    "text-calls": { type: "boolean" },
    "fail-fast": { type: "boolean" },
    "fail-on-error": { type: "boolean" },
    table: { type: "boolean" },
    quiet: { type: "boolean", short: "q" },
    help: { type: "boolean", short: "h" }
  })
  if (flags.help === true) return (printResult(help), exitCodes.ok)
  const to = choiceFlag("to", flags.to, formats)
  const options: Batch.Options = {
    concurrency: countFlag("concurrency", flags.concurrency),
    maxResultChars: countFlag("max-result-chars", flags["max-result-chars"]),
    repair: flags["no-repair"] !== true,
    failFast: flags["fail-fast"]
  }
  reserveStdout()
  const tools = await loadTools(flags)
  const text = await readInput(positionals, "reply")
  const live = interactive && flags.quiet !== true

  return runCommand((stopped) =>
    Effect.gen(function* () {
      const { format, reply: saved } = yield* readReply(text)
      const reply = flags["text-calls"] === true ? adoptTextCalls(saved, tools.toolkit) : saved
      if (reply.textCalls !== undefined) {
        yield* Effect.logWarning(
          `The reply's text holds ${reply.textCalls.length} call(s) that were not run. See --text-calls.`
        )
      }
      if (reply.finishReason === "incomplete")
        yield* Effect.logWarning("The reply stops before its end, so calls may be missing.")
      const print = (results: ReadonlyArray<Result>): void => printJson(wires[to ?? format].messages(reply, results))

      const services = yield* Effect.raceFirst(
        Effect.map(buildServices(tools), Either.right),
        Effect.map(stopped, Either.left)
      )
      if (Either.isLeft(services)) {
        print(
          reply.calls.map(({ id }) => ({ _tag: "Interrupted", callId: id, text: interruptedText(false), media: [] }))
        )
        return services.left
      }
      const batch = yield* Effect.provide(Batch.start(tools.toolkit, reply.calls, options), services.right)
      const progress = yield* Effect.fork(live ? showProgress(batch.events, reply.calls.length) : Effect.void)
      const signalled = yield* Effect.raceFirst(Effect.as(batch.await, undefined), stopped)
      const outcomes = yield* batch.interrupt
      yield* Fiber.join(progress)

      print(outcomes)
      if (outcomes.length > 0 && (live || flags.table === true)) process.stderr.write(`\n${table(outcomes)}`)
      const failed = flags["fail-on-error"] === true && outcomes.some((outcome) => outcome._tag !== "Success")
      return signalled ?? (failed ? exitCodes.failed : exitCodes.ok)
    })
  )
}
