import { Client, type ElicitResult, StreamableHTTPClientTransport, type Transport } from "@modelcontextprotocol/client"
import { Effect } from "effect"

export const protocols = ["2025-11-25", "2026-07-28"] as const
export type Protocol = (typeof protocols)[number]
export type Elicit = (message: string) => ElicitResult | Promise<ElicitResult>

export const yes: ElicitResult = { action: "accept", content: { approve: true } }

/** The official client, for as long as the scope lasts. */
export const official = (target: string | Transport, protocol: Protocol, elicit?: Elicit, options: object = {}) =>
  Effect.acquireRelease(
    Effect.promise(async () => {
      const client = new Client(
        { name: "test", version: "1" },
        {
          capabilities: elicit ? { elicitation: {} } : {},
          versionNegotiation: { mode: protocol === "2025-11-25" ? "legacy" : { pin: protocol } },
          ...options
        }
      )
      if (elicit) client.setRequestHandler("elicitation/create", ({ params }) => elicit(params.message))
      await client.connect(typeof target === "string" ? new StreamableHTTPClientTransport(new URL(target)) : target)
      return client
    }),
    (client) => Effect.promise(() => client.close())
  )

export const textOf = (result: any): string => result.content[0].text
