/** One life of a connection to a server. */
import { once } from "node:events"
import {
  Client,
  isJSONRPCRequest,
  StreamableHTTPClientTransport,
  type Tool as Listed,
  type Transport
} from "@modelcontextprotocol/client"
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio"
import * as Effect from "effect/Effect"
import * as Redacted from "effect/Redacted"
import * as Runtime from "effect/Runtime"
import { messageOf } from "../../../internal/describe.ts"
import { millis } from "../../../internal/settings.ts"
import { oneLine, quote } from "../../../internal/text.ts"
import { McpStartFailed } from "../failures.ts"
import type { Command, Endpoint, Options } from "../McpClient.ts"

export type Config = (Command | Endpoint) & Options

/** Our own deadlines apply, so the SDK's is set to the longest that a timer takes. */
export const noTimeout = 2 ** 31 - 1

/** The `data` of the error that stands in for an answer that will never come. */
export const streamLost = Symbol("stream lost")

/** When the stream of a response breaks, the SDK goes on waiting for it. */
class HttpTransport extends StreamableHTTPClientTransport {
  override send(...[message, options]: Parameters<StreamableHTTPClientTransport["send"]>): Promise<void> {
    if (!isJSONRPCRequest(message) || !message.method.startsWith("tools/")) return super.send(message, options)
    const error = { code: -32000, message: "The response stream ended without an answer.", data: streamLost }
    // For a request that has its answer, the SDK drops this one.
    return super.send(message, {
      ...options,
      onRequestStreamEnd: () => this.onmessage?.({ jsonrpc: "2.0", id: message.id, error })
    })
  }
}

const reveal = (values: Endpoint["headers"] = {}): Record<string, string> =>
  Object.fromEntries(
    Object.entries(values).map(([key, value]) => [key, typeof value === "string" ? value : Redacted.value(value)])
  )

const transportOf = (config: Config, onStderr: (text: string) => void): Transport => {
  if ("command" in config) {
    const { args = [], command, cwd, env } = config
    const transport = new StdioClientTransport({
      command,
      args: [...args],
      env: reveal(env),
      stderr: "pipe",
      maxBufferSize: 256 * 2 ** 20,
      ...(cwd && { cwd })
    })
    transport.stderr?.on("data", (chunk) => onStderr(String(chunk)))
    return transport
  }
  const headers = reveal(config.headers)
  const url = URL.canParse(config.url) ? new URL(config.url) : undefined
  // `fetch` would quote either in its error.
  if (url === undefined || url.password !== "" || !/^https?:$/.test(url.protocol))
    throw new TypeError("it needs a `command`, or an http(s) `url` with no password in it")
  const broken = Object.keys(headers).find((name) => /[^\t\x20-\xff]/.test(headers[name]!.trim()))
  if (broken !== undefined) throw new TypeError(`the header ${quote(broken)} has a character that HTTP does not allow`)
  return new HttpTransport(url, { requestInit: { headers } }) as Transport // Its types do not allow for `exactOptionalPropertyTypes`.
}

export class Link {
  readonly client: Client
  /** Set once no call can go over it. */
  dead = false
  private transport: Transport | undefined
  /** The end of what a command wrote to standard error. */
  private stderr = ""

  constructor(
    private readonly config: Config,
    onListChanged: () => void
  ) {
    const { protocol } = config
    this.client = new Client(
      { name: "effect-toolcall", version: "0.0.0" },
      {
        versionNegotiation: {
          mode: protocol === undefined ? "auto" : protocol === "2025-11-25" ? "legacy" : { pin: protocol },
          // Some older commands never answer a request that they do not know.
          ...("command" in config &&
            protocol === undefined && { probe: { timeoutMs: Math.min(10_000, this.patience / 2) } })
        },
        listChanged: { tools: { autoRefresh: false, debounceMs: 0, onChanged: onListChanged } },
        listMaxPages: 1000,
        logger: {}
      }
    )
    this.client.onclose = () => void (this.dead = true)
  }

  /** A URL can hold a key in its path or query, and arguments can too. */
  get label(): string {
    const { config } = this
    return quote("command" in config ? config.command : URL.canParse(config.url) ? new URL(config.url).origin : "?")
  }

  readonly connect: Effect.Effect<void, McpStartFailed> = Effect.flatMap(Effect.runtime<never>(), (runtime) =>
    this.attempt("reached", (signal) => {
      this.transport = transportOf(this.config, (text) => {
        this.stderr = (this.stderr + text).slice(-1000)
        Runtime.runFork(runtime, Effect.logDebug(`MCP server ${this.label}: ${oneLine(text.trim(), 2000)}`))
      })
      return this.client.connect(this.transport, { signal, timeout: noTimeout })
    })
  )

  readonly list: Effect.Effect<ReadonlyArray<Listed>, McpStartFailed> = this.attempt("listed", async (signal) => {
    return (await this.client.listTools(undefined, { signal, timeout: noTimeout, cacheMode: "bypass" })).tools
  })

  readonly close: Effect.Effect<void> = Effect.gen(this, function* () {
    const { dead, transport } = this
    this.dead = true
    if (!dead && transport instanceof HttpTransport)
      yield* Effect.promise(() =>
        Promise.race([transport.terminateSession().catch(() => {}), once(AbortSignal.timeout(1000), "abort")])
      )
    yield* Effect.ignore(Effect.tryPromise(() => this.client.close().then(() => transport?.close())))
  })

  private get patience(): number {
    return millis("connectTimeout", this.config.connectTimeout ?? "1 minute")
  }

  private attempt<A>(verb: string, start: (signal: AbortSignal) => Promise<A>): Effect.Effect<A, McpStartFailed> {
    const failure = (why: string, cause?: unknown): McpStartFailed => {
      const wrote = this.stderr.trim() === "" ? "" : `\nIt wrote: ${this.stderr.trim()}`
      return new McpStartFailed({ message: `The MCP server ${this.label} could not be ${verb}: ${why}${wrote}`, cause })
    }
    return Effect.suspend(() =>
      Effect.timeoutFail(
        Effect.tryPromise({ try: start, catch: (cause) => failure(oneLine(messageOf(cause), 500), cause) }),
        {
          duration: this.patience,
          onTimeout: () => failure(`it did not answer in ${this.patience} ms.`)
        }
      )
    )
  }
}
