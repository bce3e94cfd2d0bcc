/** `toolcall mcp`. */
import { Writable } from "node:stream"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { McpServer } from "../../interop/mcp/index.ts"
import {
  type Command,
  CommandError,
  countFlag,
  defineCommand,
  exitCodes,
  misuse,
  printResult,
  reserveStdout,
  runCommand,
  secretFlag
} from "../shell/index.ts"
import {
  asOneScriptTool,
  buildServices,
  type GuardedToolkit,
  loadTools,
  permissionsFlag,
  presetNames,
  toolFlags,
  toolsHelp
} from "../toolkit/index.ts"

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

const serveStdio = (toolkit: GuardedToolkit): Effect.Effect<number> => {
  const output = new Writable({ write: (chunk, _encoding, done) => printResult(chunk, done) })
  return Effect.as(McpServer.stdio(toolkit, { streams: { input: process.stdin, output } }), exitCodes.ok)
}

const serveHttp = (
  toolkit: GuardedToolkit,
  options: McpServer.HttpOptions<GuardedToolkit>
): Effect.Effect<never, CommandError, Scope.Scope> =>
  Effect.gen(function* () {
    const { url } = yield* Effect.mapError(McpServer.http(toolkit, options), ({ message }) => misuse("mcp", message))
    process.stderr.write(`Serving MCP at ${url}\n`)
    return yield* Effect.never
  })

/** Serves a toolkit over MCP. */
export const mcp: Command = defineCommand({
  name: "mcp",
  help,
  flags: {
    ...toolFlags,
    "code-mode": { type: "boolean" },
    permissions: { type: "string" },
    http: { type: "string" },
    host: { type: "string" },
    "token-env": { type: "string" },
    "allow-host": { type: "string", multiple: true }
  },
  run: async (flags, positionals) => {
    if (positionals.length > 0)
      throw new CommandError("usage", "Name the module with --tools, as in --tools ./tools.ts")
    const port = flags.http === "0" ? 0 : countFlag("http", flags.http, 65_535)
    const { "allow-host": allowedHosts, host } = flags
    if (port === undefined && (host ?? allowedHosts ?? flags["token-env"]) !== undefined)
      throw new CommandError("usage", "--host, --token-env and --allow-host need --http.")
    const token = secretFlag("token-env", flags["token-env"], "TOOLCALL_MCP_TOKEN")
    const policy = permissionsFlag(flags.permissions, "allow-all")
    reserveStdout()
    const loaded = await loadTools(flags)
    const tools = flags["code-mode"] === true ? await asOneScriptTool(loaded) : loaded
    const toolkit = policy(tools.toolkit)
    const serve = port === undefined ? serveStdio(toolkit) : serveHttp(toolkit, { port, host, token, allowedHosts })
    const program = Effect.flatMap(buildServices(tools), (services) => Effect.provide(serve, services))
    return runCommand((stopped) => Effect.raceFirst(program, stopped))
  }
})
