/** `toolcall code`. */
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { CodeMode, Sandbox } from "../../code-mode/index.ts"
import { failureView, resultView } from "../../code-mode/internal/tool.ts"
import type { Event } from "../../internal/contract/Batch.ts"
import type { Outcome } from "../../internal/contract/index.ts"
import { type Command, CommandError, countFlag, exitCodes, parseFlags } from "../shell/command.ts"
import { buildServices, loadTools, toolFlags, toolsHelp } from "../toolkit/load-tools.ts"
import { readInput } from "../shell/read-text.ts"
import { runCommand } from "../shell/runtime.ts"
import { table } from "./table.ts"
import { interactive, printJson, printResult, reserveStdout } from "../shell/terminal.ts"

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

export const code: Command = async (args) => {
  const { positionals, values: flags } = parseFlags("code", args, {
    ...toolFlags,
    timeout: { type: "string" },
    memory: { type: "string" },
    "max-calls": { type: "string" },
    declarations: { type: "boolean" },
    table: { type: "boolean" },
    quiet: { type: "boolean", short: "q" },
    help: { type: "boolean", short: "h" }
  })
  if (flags.help === true) return (printResult(help), exitCodes.ok)
  const [seconds, mebibytes] = [countFlag("timeout", flags.timeout), countFlag("memory", flags.memory, 2047)]
  const limits = {
    timeout: seconds && seconds * 1000,
    maxMemoryBytes: mebibytes && mebibytes * 2 ** 20,
    maxCalls: countFlag("max-calls", flags["max-calls"])
  }
  reserveStdout()
  const tools = await loadTools(flags)
  if (flags.declarations === true) return (printResult(`${CodeMode.declarations(tools.toolkit)}\n`), exitCodes.ok)
  const source = await readInput(positionals, "script")
  if (source.trim() === "") throw new CommandError("input", "The script is empty.")

  const ended: Array<Outcome> = []
  const onEvent = (event: Event): void => void (event._tag === "Ended" && (ended[event.index] = event.outcome))
  const script = Effect.flatMap(buildServices(tools), (services) =>
    CodeMode.run(tools.toolkit, source, { ...limits, onEvent }).pipe(
      Effect.provide(services),
      Effect.provide(Sandbox.layer({ size: 1 })),
      Effect.match({
        onSuccess: (result) => ({ view: resultView(result), exit: exitCodes.ok }),
        onFailure: (failure) => ({ view: failureView(tools.toolkit, failure), exit: exitCodes.failed })
      })
    )
  )
  return runCommand((stopped) =>
    Effect.map(Effect.raceFirst(Effect.map(script, Either.right), Effect.map(stopped, Either.left)), (end) => {
      const calls = ended.map(({ text, toolName }) => `${toolName}: ${text}`)
      printJson(Either.isRight(end) ? end.right.view : { error: "The script was interrupted.", calls })
      if (ended.length > 0 && (flags.table === true || (interactive && flags.quiet !== true)))
        process.stderr.write(`\n${table(ended)}`)
      return Either.isRight(end) ? end.right.exit : end.left
    })
  )
}
