/** A handler's progress as MCP notifications. */
import type { ServerContext } from "@modelcontextprotocol/server"
import { shorten, wellFormed } from "../../../internal/base/index.ts"

/** Further updates are dropped while this many wait for a slow client. */
const maxUnsent = 256

const finite = (value: unknown): value is number => Number.isFinite(value)

export class ProgressSender {
  private last: number | undefined
  private readonly unsent = new Set<Promise<unknown>>()

  constructor(private readonly request: ServerContext["mcpReq"]) {}

  /** An update is for the host and can hold anything. So of any other shape, the client learns only that it came. */
  send(update: unknown): void {
    const progressToken = this.request._meta?.progressToken
    if (progressToken === undefined || this.unsent.size >= maxUnsent) return
    const given = finite(update) ? { progress: update } : finite(Object(update).progress) ? Object(update) : {}
    const progress: number = given.progress ?? (this.last ?? 0) + 1
    const message: unknown = typeof update === "string" ? update : given.message
    // The protocol needs the value to increase.
    if (this.last !== undefined && progress <= this.last) return
    this.last = progress
    const params = {
      progressToken,
      progress,
      ...(finite(given.total) && { total: given.total }),
      ...(typeof message === "string" && { message: wellFormed(shorten(message, 2000)) })
    }
    const done = (): boolean => this.unsent.delete(sending)
    const sending: Promise<unknown> = this.request.notify({ method: "notifications/progress", params }).then(done, done)
    this.unsent.add(sending)
  }

  /** No notification may follow the result. */
  async flush(): Promise<void> {
    await Promise.all(this.unsent)
  }
}
