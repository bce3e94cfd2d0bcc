/** `toolcall check`. */
import { printable } from "../../internal/base/index.ts"
import type { Toolkit } from "../../internal/contract/Toolkit.ts"
import { Anthropic, type Finding, OpenAiChat, OpenAiResponses, type ToolOptions } from "../../wire/index.ts"
import {
  choiceFlag,
  type Command,
  CommandError,
  defineCommand,
  exitCodes,
  printJson,
  printResult,
  reserveStdout
} from "../shell/index.ts"
import { loadTools, toolFlags, toolsHelp } from "../toolkit/index.ts"

const providers = new Map<string, (toolkit: Toolkit, options: ToolOptions) => Array<Finding>>([
  ["openai-chat", OpenAiChat.check],
  ["openai-responses", OpenAiResponses.check],
  ["anthropic", Anthropic.check],
  ["gemini", (toolkit, options) => OpenAiChat.check(toolkit, { ...options, profile: "gemini" })]
])

const help = `Usage: toolcall check --tools <module> [options]

Shows, for each provider, which tools are renamed or loosened and what would be refused.
It makes no request and runs no tool.

Options:
${toolsHelp}
  --provider <name>       ${[...providers.keys()].join(", ")}. May be repeated. Default: all.
  --strict                Check for strict mode, and show the tools that fall back.
  --json                  Print the findings as JSON.

Exit codes:
  0  every provider would accept the toolkit
  2  the options or the module could not be used
  3  a provider would refuse it
`

type Report = readonly [provider: string, findings: ReadonlyArray<Finding>]

const isRefused = ([, findings]: Report): boolean => findings.some(({ kind }) => kind === "refused")

const findingLine = ({ kind, message, toolName }: Finding): string =>
  printable(`  ${kind.padEnd(10)} ${toolName ?? "(toolkit)"}: ${message}`)

const reportLines = (report: Report): Array<string> => {
  const [provider, findings] = report
  return [`${provider}: ${isRefused(report) ? "REFUSED" : "accepted"}`, ...findings.map(findingLine)]
}

/** Shows what each provider would make of a toolkit. */
export const check: Command = defineCommand({
  name: "check",
  help,
  flags: {
    ...toolFlags,
    provider: { type: "string", multiple: true },
    strict: { type: "boolean" },
    json: { type: "boolean" }
  },
  run: async (flags, positionals) => {
    if (positionals.length > 0)
      throw new CommandError("usage", "Name the module with --tools, as in --tools ./tools.ts")
    const chosen = flags.provider?.map((name) => choiceFlag("provider", name, [...providers.keys()]))
    reserveStdout()
    const { toolkit } = await loadTools(flags)
    const reports = [...providers]
      .filter(([name]) => chosen?.includes(name) ?? true)
      .map(([name, find]): Report => [name, find(toolkit, { strict: flags.strict })])
    if (flags.json === true) printJson(Object.fromEntries(reports))
    else printResult(`${reports.flatMap(reportLines).join("\n")}\n`)
    return reports.some(isRefused) ? exitCodes.failed : exitCodes.ok
  }
})
