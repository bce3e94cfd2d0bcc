#!/usr/bin/env node
/** The `toolcall` command: picks a subcommand, and turns its end into an exit code. */
import { createRequire } from "node:module"
import { messageOf, printable, quote } from "../internal/base/index.ts"
import { atExit, type Command, CommandError, exitCodes } from "./shell/command.ts"
import { flushed } from "./shell/terminal.ts"

const commands = new Map<string, () => Promise<Command>>([
  ["run", async () => (await import("./execute/run.ts")).run],
  ["chat", async () => (await import("./converse/chat.ts")).chat],
  ["code", async () => (await import("./execute/code.ts")).code],
  ["mcp", async () => (await import("./offer/mcp.ts")).mcp],
  ["runs", async () => (await import("./converse/runs.ts")).runs],
  ["check", async () => (await import("./offer/check.ts")).check]
])

const help = `Usage: toolcall <command> [options]

Commands:
  run     Run the tool calls in a model's reply, and print the messages to send back
  chat    Talk to a model that can call the tools
  code    Run a script that calls tools, in the sandbox
  mcp     Serve the tools over MCP
  runs    List, show, approve, deny and cancel durable runs
  check   Show what each provider would make of a toolkit's names and schemas

Options:
  -h, --help     Show this help, or a command's own
  -v, --version  Show the version
`

const main = async ([name, ...args]: ReadonlyArray<string>): Promise<number> => {
  if (name === "--version" || name === "-v") {
    const manifest: { version: string } = createRequire(import.meta.url)("../../package.json")
    process.stdout.write(`${manifest.version}\n`)
    return exitCodes.ok
  }
  if (name === "--help" || name === "-h" || name === "help") {
    process.stdout.write(help)
    return exitCodes.ok
  }
  const load = name === undefined ? undefined : commands.get(name)
  if (load !== undefined) return (await load())(args)
  throw new CommandError(
    "usage",
    `${name === undefined ? "Name a command." : `There is no command ${quote(name)}.`}\n\n${help}`
  )
}

const report = (thrown: unknown): number => {
  const error = Object(thrown).name === "MissingPeer" ? new CommandError("usage", messageOf(thrown)) : thrown
  const text =
    error instanceof CommandError || !(error instanceof Error) ? messageOf(error) : (error.stack ?? error.message)
  process.stderr.write(`toolcall: ${text.trimEnd().split("\n").map(printable).join("\n")}\n`)
  return exitCodes[error instanceof CommandError ? error.kind : "crash"]
}

const code = await main(process.argv.slice(2)).catch(report)
for (const release of atExit) await release().catch(report)
await flushed()
// A tool that ignored its signal would otherwise keep the process alive.
process.exit(code)
