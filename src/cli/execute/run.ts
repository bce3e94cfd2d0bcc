/** `toolcall run`. */
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Fiber from "effect/Fiber"
import * as Batch from "../../Batch.ts"
import type { ToolCall } from "../../internal/contract/index.ts"
import { interruptedText } from "../../internal/pipeline/index.ts"
import { adoptTextCalls, type Reply, type Result } from "../../wire/index.ts"
import {
  choiceFlag,
  type Command,
  countFlag,
  defineCommand,
  exitCodes,
  interactive,
  printJson,
  readInput,
  reserveStdout,
  runCommand,
  unlessStopped
} from "../shell/index.ts"
import { buildServices, loadTools, toolFlags, toolsHelp } from "../toolkit/index.ts"
import { showProgress } from "./progress.ts"
import { formats, readReply, wires } from "./saved-reply.ts"
import { table } from "./table.ts"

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

const warnOfMissedCalls = ({ finishReason, textCalls }: Reply): Effect.Effect<void> =>
  Effect.gen(function* () {
    if (textCalls !== undefined)
      yield* Effect.logWarning(
        `The reply's text holds ${textCalls.length} call(s) that were not run. See --text-calls.`
      )
    if (finishReason === "incomplete")
      yield* Effect.logWarning("The reply stops before its end, so calls may be missing.")
  })

const neverStarted = ({ id }: ToolCall): Result => ({
  _tag: "Interrupted",
  callId: id,
  text: interruptedText(false),
  media: []
})

/** Runs the calls in a saved reply. */
export const run: Command = defineCommand({
  name: "run",
  help,
  flags: {
    ...toolFlags,
    to: { type: "string" },
    concurrency: { type: "string" },
    "max-result-chars": { type: "string" },
    "no-repair": { type: "boolean" },
    "text-calls": { type: "boolean" },
    "fail-fast": { type: "boolean" },
    "fail-on-error": { type: "boolean" },
    table: { type: "boolean" },
    quiet: { type: "boolean", short: "q" }
  },
  run: async (flags, positionals) => {
    const to = choiceFlag("to", flags.to, formats)
    const options: Batch.Options = {
      concurrency: countFlag("concurrency", flags.concurrency),
      maxResultChars: countFlag("max-result-chars", flags["max-result-chars"]),
      repair: flags["no-repair"] !== true,
      failFast: flags["fail-fast"]
    }
    const live = interactive && flags.quiet !== true
    reserveStdout()
    const tools = await loadTools(flags)
    const text = await readInput(positionals, "reply")

    return runCommand((stopped) =>
      Effect.gen(function* () {
        const { format, reply: saved } = yield* readReply(text)
        const reply = flags["text-calls"] === true ? adoptTextCalls(saved, tools.toolkit) : saved
        yield* warnOfMissedCalls(reply)
        const print = (results: ReadonlyArray<Result>): void => printJson(wires[to ?? format].messages(reply, results))

        const services = yield* unlessStopped(buildServices(tools), stopped)
        if (Either.isLeft(services)) {
          print(reply.calls.map(neverStarted))
          return services.left
        }
        const batch = yield* Effect.provide(Batch.start(tools.toolkit, reply.calls, options), services.right)
        const progress = yield* Effect.fork(live ? showProgress(batch.events, reply.calls.length) : Effect.void)
        const end = yield* unlessStopped(batch.await, stopped)
        // A batch that has ended only gives its outcomes.
        const outcomes = yield* batch.interrupt
        yield* Fiber.join(progress)

        print(outcomes)
        if (outcomes.length > 0 && (live || flags.table === true)) process.stderr.write(`\n${table(outcomes)}`)
        if (Either.isLeft(end)) return end.left
        const failed = flags["fail-on-error"] === true && outcomes.some((outcome) => outcome._tag !== "Success")
        return failed ? exitCodes.failed : exitCodes.ok
      })
    )
  }
})
