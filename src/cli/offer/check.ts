/** `toolcall check`. */
import { printable } from "../../internal/base/index.ts"
import type { Toolkit } from "../../internal/contract/Toolkit.ts"
import { Anthropic, type Finding, OpenAiChat, OpenAiResponses, type ToolOptions } from "../../wire/index.ts"
import { choiceFlag, type Command, CommandError, exitCodes, parseFlags } from "../shell/command.ts"
import { loadTools, toolFlags, toolsHelp } from "../toolkit/load-tools.ts"
import { printJson, printResult, reserveStdout } from "../shell/terminal.ts"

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

const isRefused = (findings: ReadonlyArray<Finding>): boolean => findings.some(({ kind }) => kind === "refused")

export const check: Command = async (args) => {
  const { positionals, values: flags } = parseFlags("check", args, {
    ...toolFlags,
    provider: { type: "string", multiple: true },
    strict: { type: "boolean" },
    json: { type: "boolean" },
    help: { type: "boolean", short: "h" }
  })
  if (flags.help === true) return (printResult(help), exitCodes.ok)
  if (positionals.length > 0) throw new CommandError("usage", "Name the module with --tools, as in --tools ./tools.ts")
  const chosen = flags.provider?.map((name) => choiceFlag("provider", name, [...providers.keys()]))
  reserveStdout()
  const { toolkit } = await loadTools(flags)
  const reports = [...providers]
    .filter(([name]) => chosen?.includes(name) ?? true)
    .map(([name, find]) => [name, find(toolkit, { strict: flags.strict })] as const)

  const lines = reports.flatMap(([name, findings]) => [
    `${name}: ${isRefused(findings) ? "REFUSED" : "accepted"}`,
    ...findings.map(({ kind, message, toolName }) =>
      printable(`  ${kind.padEnd(10)} ${toolName ?? "(toolkit)"}: ${message}`)
    )
  ])
  if (flags.json === true) printJson(Object.fromEntries(reports))
  else printResult(`${lines.join("\n")}\n`)
  return reports.some(([, findings]) => isRefused(findings)) ? exitCodes.failed : exitCodes.ok
}
