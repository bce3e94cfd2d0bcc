/** `toolcall mcp`. */
import { Writable } from "node:stream"
import * as Effect from "effect/Effect"
import { McpServer } from "../../interop/mcp/index.ts"
import * as Toolkit from "../../Toolkit.ts"
import { type Command, CommandError, countFlag, exitCodes, parseFlags, secretFlag } from "../shell/command.ts"
import { buildServices, loadTools, toolFlags, type Tools, toolsHelp } from "../toolkit/load-tools.ts"
import { permissionsFlag, presetNames } from "../toolkit/permissions.ts"
import { runCommand } from "../shell/runtime.ts"
import { printResult, reserveStdout } from "../shell/terminal.ts"

const help = `Usage: toolcall mcp --tools <module> [options]

Serves the toolkit over MCP, on standard input and output or over HTTP.

Options:
${toolsHelp}
  --code-mode             Serve one tool that runs scripts, in place of the tools themselves.
  --permissions <preset>  ${presetNames.join(", ")}. Default: allow-all.
  --http <port>           Serve Streamable HTTP. With 0, any free port.
  --host <address>        Default: 127.0.0.1. Any address but loopback needs a token.
  --token-env <name>      The variable that holds the bearer token. Default: TOOLCALL_MCP_TOKEN.
  --allow-host <name>     A further name that Host and Origin may hold. May be repeated.

Exit codes:
  0    the client closed standard input
  2    the options, the module or a server could not be used
  130  stopped by Ctrl-C (143 for SIGTERM)
`

const asScript = async ({ layer, toolkit }: Tools): Promise<Tools> => {
  const { CodeMode } = await import("../../code-mode/index.ts")
  return { layer, toolkit: Toolkit.make(CodeMode.tool(toolkit)) as never } // `buildServices` gives it a sandbox.
}

export const mcp: Command = async (args) => {
  const { positionals, values: flags } = parseFlags("mcp", args, {
    ...toolFlags,
    "code-mode": { type: "boolean" },
    permissions: { type: "string" },
    http: { type: "string" },
    host: { type: "string" },
    "token-env": { type: "string" },
    "allow-host": { type: "string", multiple: true },
    help: { type: "boolean", short: "h" }
  })
  if (flags.help === true) return (printResult(help), exitCodes.ok)
  if (positionals.length > 0) throw new CommandError("usage", "Name the module with --tools, as in --tools ./tools.ts")
  const port = flags.http === "0" ? 0 : countFlag("http", flags.http, 65_535)
  const { "allow-host": allowedHosts, host } = flags
  if (port === undefined && (host ?? allowedHosts ?? flags["token-env"]) !== undefined)
    throw new CommandError("usage", "--host, --token-env and --allow-host need --http.")
  const token = secretFlag("token-env", flags["token-env"], "TOOLCALL_MCP_TOKEN")
  const policy = permissionsFlag(flags.permissions, "allow-all")
  reserveStdout()
  const loaded = await loadTools(flags)
  const tools = flags["code-mode"] === true ? await asScript(loaded) : loaded
  const toolkit = policy(tools.toolkit)

  const output = new Writable({ write: (chunk, _, done) => printResult(chunk, done) })
  const serve =
    port === undefined
      ? Effect.as(McpServer.stdio(toolkit, { streams: { input: process.stdin, output } }), exitCodes.ok)
      : McpServer.http(toolkit, { port, host, token, allowedHosts }).pipe(
          Effect.mapError(({ message }) => new CommandError("usage", `${message}\nSee: toolcall mcp --help`)),
          Effect.flatMap(({ url }) => (process.stderr.write(`Serving MCP at ${url}\n`), Effect.never))
        )
  return runCommand((stopped) =>
    Effect.raceFirst(
      Effect.flatMap(buildServices(tools), (services) => Effect.provide(serve, services)),
      stopped
    )
  )
}
