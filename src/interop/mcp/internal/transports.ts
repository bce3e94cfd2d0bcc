/** The two ways to a server, mended where the SDK's own would hang or leave a process behind. */
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process"
import { once } from "node:events"
import { existsSync } from "node:fs"
import {
  isJSONRPCRequest,
  type JSONRPCMessage,
  ReadBuffer,
  serializeMessage,
  StreamableHTTPClientTransport,
  type Transport
} from "@modelcontextprotocol/client"
import { getDefaultEnvironment, StdioClientTransport } from "@modelcontextprotocol/client/stdio"
import * as Redacted from "effect/Redacted"
import { quote } from "../../../internal/base/index.ts"
import type { Command, Endpoint } from "../client-types.ts"

/** The `data` of the error that stands in for an answer that will never come. */
export const streamLost = Symbol("stream lost")

const maxBufferSize = 256 * 2 ** 20

const atMost = (millis: number, work: Promise<unknown>): Promise<unknown> =>
  Promise.race([work.catch(() => {}), once(AbortSignal.timeout(millis), "abort")])

/** When the stream of a response breaks, the SDK goes on waiting for it. */
class HttpTransport extends StreamableHTTPClientTransport {
  override send(...[message, options]: Parameters<StreamableHTTPClientTransport["send"]>): Promise<void> {
    if (!isJSONRPCRequest(message) || !message.method.startsWith("tools/")) return super.send(message, options)
    const error = { code: -32000, message: "The response stream ended without an answer.", data: streamLost }
    // For a request that has its answer, the SDK drops this one.
    const onRequestStreamEnd = (): void => this.onmessage?.({ jsonrpc: "2.0", id: message.id, error })
    return super.send(message, { ...options, onRequestStreamEnd })
  }

  override async close(): Promise<void> {
    await atMost(1000, this.terminateSession())
    await super.close()
  }
}

/** The SDK would wait for an answer to a request that was only acknowledged. */
const answering: typeof fetch = async (url, init) => {
  const response = await fetch(url, init)
  if (response.status !== 202 || typeof init?.body !== "string" || !isJSONRPCRequest(JSON.parse(init.body)))
    return response
  throw new Error("The server accepted the request with HTTP 202, and gave no answer.")
}

type Spawn = Omit<Command, "env"> & { readonly env: Record<string, string> }

/** Runs a command in a process group of its own. A signal to `npx` or a shell alone would leave the server running. */
class GroupTransport implements Transport {
  onclose?: () => void
  onmessage?: (message: JSONRPCMessage) => void
  private child: ChildProcessWithoutNullStreams | undefined
  private closed = Promise.resolve(true)
  private closing: Promise<void> | undefined

  constructor(
    private readonly spec: Spawn,
    private readonly onStderr: (text: string) => void
  ) {}

  async start(): Promise<void> {
    const { args = [], command, cwd, env } = this.spec
    const child = spawn(command, args, { cwd, env: { ...getDefaultEnvironment(), ...env }, detached: true })
    this.child = child
    const buffer = new ReadBuffer({ maxBufferSize })
    this.closed = new Promise((resolve) => child.on("close", resolve)).then(() => {
      this.onclose?.()
      return true
    })
    // What it leaves behind would hold the pipes open.
    child.on("exit", () => void this.close())
    child.stdin.on("error", () => {})
    child.stderr.setEncoding("utf8").on("data", this.onStderr)
    child.stdout.on("data", (chunk: Buffer) => this.receive(buffer, chunk))
    await once(child, "spawn")
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.child?.stdin.write(serializeMessage(message))
  }

  close(): Promise<void> {
    this.closing ??= this.end()
    return this.closing
  }

  private async end(): Promise<void> {
    const { child } = this
    child?.stdin.end()
    for (const signal of ["SIGTERM", "SIGKILL"] as const) {
      if ((await atMost(1000, this.closed)) === true) return
      this.signal(signal)
    }
    for (const pipe of [child?.stdout, child?.stderr]) pipe?.destroy()
    await this.closed
  }

  private receive(buffer: ReadBuffer, chunk: Buffer): void {
    try {
      buffer.append(chunk)
    } catch {
      // The line is over the limit.
      void this.close()
      return
    }
    for (;;) {
      try {
        const message = buffer.readMessage()
        if (message === null) return
        this.onmessage?.(message)
      } catch {
        // A line that is no message, such as a banner, is passed over.
      }
    }
  }

  private signal(signal: NodeJS.Signals): void {
    try {
      if (this.child?.pid !== undefined) process.kill(-this.child.pid, signal)
    } catch {
      // The group is empty.
    }
  }
}

const reveal = (values: Endpoint["headers"] = {}): Record<string, string> =>
  Object.fromEntries(
    Object.entries(values).map(([key, value]) => [key, typeof value === "string" ? value : Redacted.value(value)])
  )

const commandTransport = ({ args = [], command, cwd, env }: Command, onStderr: (text: string) => void): Transport => {
  // `spawn` would blame the command.
  if (cwd !== undefined && !existsSync(cwd)) throw new TypeError(`its \`cwd\`, ${quote(cwd)}, does not exist`)
  const spec = { command, args: [...args], env: reveal(env), ...(cwd && { cwd }) }
  if (process.platform !== "win32") return new GroupTransport(spec, onStderr)
  const transport = new StdioClientTransport({ ...spec, stderr: "pipe", maxBufferSize })
  transport.stderr?.on("data", (chunk) => onStderr(String(chunk)))
  return transport
}

/** Throws if the options cannot work. */
export const transportOf = (server: Command | Endpoint, onStderr: (text: string) => void): Transport => {
  if ("command" in server) return commandTransport(server, onStderr)
  const headers = reveal(server.headers)
  const url = URL.canParse(server.url) ? new URL(server.url) : undefined
  // `fetch` would quote either in its error.
  if (url === undefined || url.password !== "" || !/^https?:$/.test(url.protocol))
    throw new TypeError("it needs a `command`, or an http(s) `url` with no password in it")
  const broken = Object.entries(headers).find(([, value]) => /[^\t\x20-\xff]/.test(value.trim()))?.[0]
  if (broken !== undefined) throw new TypeError(`the header ${quote(broken)} has a character that HTTP does not allow`)
  // Its types do not allow for `exactOptionalPropertyTypes`.
  return new HttpTransport(url, { requestInit: { headers }, fetch: answering }) as Transport
}
