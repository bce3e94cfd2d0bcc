/** Reads the usual `mcpServers` file, and connects to its servers. */
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import { formatIssues, quote, readJson } from "../../internal/base/index.ts"
import { flatten } from "../../internal/schemas/index.ts"
import { McpClient } from "../../interop/mcp/index.ts"
import * as Toolkit from "../../Toolkit.ts"
import { CommandError } from "../shell/command.ts"
import { readInput } from "../shell/read-text.ts"

const Text = Schema.Union(Schema.String, Schema.Number, Schema.Boolean)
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

const serverOf = (entry: typeof Entry.Type, refuse: (why: string) => CommandError): Server => {
  const expand = (value: typeof Text.Type): string =>
    String(value).replace(/\$\{(?:env:)?(\w+)(?::-([^}]*))?\}/g, (_, name: string, fallback: string | undefined) => {
      const found = fallback === undefined ? process.env[name] : process.env[name] || fallback
      if (typeof found !== "string") throw refuse(`needs the variable ${name}, which is not set.`)
      return found
    })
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

export const readConfig = async (path: string): Promise<Array<readonly [name: string, server: Server]>> => {
  const refuse = (why: string): CommandError => new CommandError("usage", `Cannot use ${quote(path)}: ${why}`)
  if (path === "-") throw refuse("the list of servers must be a file.")
  const text = await readInput([path], "config").catch((error: CommandError) => {
    throw new CommandError("usage", error.message)
  })
  // Editors allow comments and trailing commas in these files.
  const json = readJson(text.trim() || "{}", { maxDepth: 64, repair: true })
  if (Either.isLeft(json))
    throw refuse(
      `it is not JSON: ${json.left.reason === "CutOff" ? "it ends too early." : formatIssues([json.left]).join()}`
    )
  const { doubtfulPath, repairs, value } = json.right
  if (doubtfulPath !== undefined && repairs.length > 0) throw refuse(formatIssues([doubtfulPath]).join())
  const file = Schema.decodeUnknownEither(File)(value)
  // Without the values, which can be keys.
  if (Either.isLeft(file))
    throw refuse(
      formatIssues(flatten(file.left.issue, value))
        .join("; ")
        .replace(/[,;] got .*/s, "")
    )
  const entries = Object.entries(file.right.mcpServers ?? file.right.servers ?? {}).filter(
    ([, { disabled }]) => disabled !== true
  )
  if (entries.length === 0)
    throw refuse('it names no server. Write: { "mcpServers": { "name": { "command": "...", "args": [] } } }')
  return entries.map(([name, entry]) => [name, serverOf(entry, (why) => refuse(`the server ${quote(name)} ${why}`))])
}

/** Each tool's name starts with that of its server, so adding a server renames nothing. */
export const connectAll = (
  servers: ReadonlyArray<readonly [name: string, server: Server]>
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
