/** `toolcall code`. */
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import type * as Scope from "effect/Scope"
import { CodeMode, Sandbox } from "../../code-mode/index.ts"
import { failureView, resultView } from "../../code-mode/Views.ts"
import type { Event } from "../../internal/contract/Batch.ts"
import type { Outcome } from "../../internal/contract/index.ts"
import {
  type Command,
  CommandError,
  countFlag,
  defineCommand,
  exitCodes,
  interactive,
  printJson,
  printResult,
  readInput,
  reserveStdout,
  runCommand,
  unlessStopped
} from "../shell/index.ts"
import { buildServices, loadTools, toolFlags, type Tools, toolsHelp } from "../toolkit/index.ts"
import { table } from "./table.ts"

const help = `Usage: toolcall code --tools <module> [options] [script file]

Runs a JavaScript or TypeScript script in the sandbox, with the toolkit as \`tools\`, and prints
what a model would read as JSON. With no file, or with -, it reads standard input.

Options:
${toolsHelp}
  --timeout <seconds>     For the script and its calls together. Default: 30.
  --memory <MiB>          Default: 64.
  --max-calls <n>         Default: 1000.
  --declarations          Print the TypeScript that declares the tools, and run nothing.
  --table                 Show the table of calls even without a terminal. It can hold secrets.
  -q, --quiet             Show no table.

Exit codes:
  0    the script returned
  1    the script could not be read
  2    the options or the module could not be used
  3    the script failed
  130  interrupted by Ctrl-C (143 for SIGTERM); its calls are still listed
`

/** What the command prints, and its exit code. */
interface Report {
  readonly view: object
  readonly exitCode: number
}

const runScript = (
  tools: Tools,
  source: string,
  options: CodeMode.Options
): Effect.Effect<Report, CommandError, Scope.Scope> =>
  Effect.flatMap(buildServices(tools), (services) =>
    CodeMode.run(tools.toolkit, source, options).pipe(
      Effect.provide(services),
      Effect.provide(Sandbox.layer({ size: 1 })),
      Effect.match({
        onSuccess: (result) => ({ view: resultView(result), exitCode: exitCodes.ok }),
        onFailure: (failure) => ({ view: failureView(tools.toolkit, failure), exitCode: exitCodes.failed })
      })
    )
  )

const interrupted = (outcomes: ReadonlyArray<Outcome>, exitCode: number): Report => {
  const calls = outcomes.map(({ text, toolName }) => `${toolName}: ${text}`)
  return { view: { error: "The script was interrupted.", calls }, exitCode }
}

/** Runs a script that calls tools. */
export const code: Command = defineCommand({
  name: "code",
  help,
  flags: {
    ...toolFlags,
    timeout: { type: "string" },
    memory: { type: "string" },
    "max-calls": { type: "string" },
    declarations: { type: "boolean" },
    table: { type: "boolean" },
    quiet: { type: "boolean", short: "q" }
  },
  run: async (flags, positionals) => {
    const seconds = countFlag("timeout", flags.timeout)
    const mebibytes = countFlag("memory", flags.memory, 2047)
    const limits = {
      timeout: seconds && seconds * 1000,
      maxMemoryBytes: mebibytes && mebibytes * 2 ** 20,
      maxCalls: countFlag("max-calls", flags["max-calls"])
    }
    const showTable = flags.table === true || (interactive && flags.quiet !== true)
    reserveStdout()
    const tools = await loadTools(flags)
    if (flags.declarations === true) {
      printResult(`${CodeMode.declarations(tools.toolkit)}\n`)
      return exitCodes.ok
    }
    const source = await readInput(positionals, "script")
    if (source.trim() === "") throw new CommandError("input", "The script is empty.")

    // From events, because a script that is interrupted gives no outcomes.
    const outcomes: Array<Outcome> = []
    const onEvent = (event: Event): void => {
      if (event._tag === "Ended") outcomes[event.index] = event.outcome
    }
    return runCommand((stopped) =>
      Effect.gen(function* () {
        const end = yield* unlessStopped(runScript(tools, source, { ...limits, onEvent }), stopped)
        const { exitCode, view } = Either.getOrElse(end, (signalled) => interrupted(outcomes, signalled))
        printJson(view)
        if (showTable && outcomes.length > 0) process.stderr.write(`\n${table(outcomes)}`)
        return exitCode
      })
    )
  }
})
