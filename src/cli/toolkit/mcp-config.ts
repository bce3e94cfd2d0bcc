/** Reads the usual `mcpServers` file, and connects to its servers. */
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import { formatIssues, quote } from "../../internal/base/index.ts"
import { flatten } from "../../internal/schemas/index.ts"
import { McpClient } from "../../interop/mcp/index.ts"
import * as Toolkit from "../../Toolkit.ts"
import { CommandError, readInput, withoutFence } from "../shell/index.ts"
import { readJsonc } from "./read-jsonc.ts"

/** A number arrives as a string. */
const Text = Schema.Union(Schema.String, Schema.Boolean)
const Texts = Schema.Record({ key: Schema.String, value: Text })

/** Other programs keep their own keys in the same file, so unknown ones are passed over. */
const Entry = Schema.partial(
  Schema.Struct({
    type: Schema.String,
    command: Schema.String,
    args: Schema.Array(Text),
    env: Texts,
    cwd: Schema.String,
    url: Schema.String,
    headers: Texts,
    disabled: Schema.Boolean,
    trustHints: Schema.Boolean
  })
)
const Entries = Schema.Record({ key: Schema.String, value: Entry })
const File = Schema.partial(Schema.Struct({ mcpServers: Entries, servers: Entries }))

type Server = Parameters<typeof McpClient.connect>[0]

type NamedServer = readonly [name: string, server: Server]

type Refuse = (why: string) => CommandError

/** `${NAME}`, `${env:NAME}` or `${NAME:-default}`. */
const variable = /\$\{(?:env:)?(\w+)(?::-([^}]*))?\}/g

/** `"C:\tools\new"` is valid JSON, for a path with a tab and a line break in it. */
const pathWithEscape = /^(?:[\w-]+=)?(?:[A-Za-z]:|\.\.?)(?:\\.*)?[\b\f\n\r\t]/

const serverOf = (entry: typeof Entry.Type, refuse: Refuse): Server => {
  const expand = (value: typeof Text.Type): string => {
    const text = String(value)
    if (pathWithEscape.test(text)) throw refuse("has a Windows path with single backslashes. Write each one twice.")
    return text.replace(variable, (_, name: string, fallback: string | undefined) => {
      const found = fallback === undefined ? process.env[name] : process.env[name] || fallback
      if (typeof found !== "string") throw refuse(`needs the variable ${name}, which is not set.`)
      return found
    })
  }
  const expandAll = (values: typeof Texts.Type = {}): Record<string, string> =>
    Object.fromEntries(Object.entries(values).map(([key, value]) => [key, expand(value)]))
  const { args = [], command, cwd, env, headers, trustHints, type, url } = entry
  if (type === "sse")
    throw refuse('uses the old "sse" transport. Give its Streamable HTTP `url`, with the type "http".')
  if (command !== undefined && url === undefined)
    return {
      command: expand(command),
      args: args.map(expand),
      env: expandAll(env),
      cwd: cwd && expand(cwd),
      trustHints
    }
  if (url !== undefined && command === undefined) return { url: expand(url), headers: expandAll(headers), trustHints }
  throw refuse("needs either a `command` or a `url`.")
}

const decodeFile = (value: unknown = {}): Either.Either<typeof File.Type, string> =>
  Either.mapLeft(Schema.decodeUnknownEither(File)(value), ({ issue }) => {
    const message = formatIssues(flatten(issue, value)).join("; ")
    // Without the values, which can be keys.
    return message.replace(/[,;] got .*/s, "")
  })

/** The servers that are not disabled, with their variables filled in. Throws a `CommandError` if there are none. */
export const readConfig = async (path: string): Promise<Array<NamedServer>> => {
  const refuse: Refuse = (why) => new CommandError("usage", `Cannot use ${quote(path)}: ${why}`)
  if (path === "-") throw refuse("the list of servers must be a file.")
  const text = await readInput([path], "config").catch((error: CommandError) => {
    throw new CommandError("usage", error.message)
  })
  const json = readJsonc(withoutFence(text))
  const file = Either.getOrThrowWith(Either.flatMap(json, decodeFile), refuse)
  const entries = Object.entries(file.mcpServers ?? file.servers ?? {})
  const enabled = entries.filter(([, { disabled }]) => disabled !== true)
  if (enabled.length === 0)
    throw refuse('it names no server. Write: { "mcpServers": { "name": { "command": "...", "args": [] } } }')
  return enabled.map(([name, entry]) => [name, serverOf(entry, (why) => refuse(`the server ${quote(name)} ${why}`))])
}

/** Each tool's name starts with that of its server, so adding a server renames nothing. */
export const connectAll = (
  servers: ReadonlyArray<NamedServer>
): Effect.Effect<Array<Toolkit.Toolkit>, CommandError, Scope.Scope> =>
  Effect.forEach(
    servers,
    ([name, server]) =>
      Effect.mapBoth(McpClient.connect(server), {
        onSuccess: ({ toolkit }) => Toolkit.prefix(toolkit, `${name}_`),
        onFailure: ({ message }) => new CommandError("usage", `Cannot use the server ${quote(name)}. ${message}`)
      }),
    { concurrency: "unbounded" }
  )
