/** Makes an MCP server's tools a toolkit. */
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { withPeers } from "../../internal/base/index.ts"
import type { Command, Connection, Endpoint, Options } from "./client-types.ts"
import type { McpStartFailed } from "./failures.ts"

export type { Command, Endpoint, Options, Tools, Connection } from "./client-types.ts"

/** Closing the scope ends the connection, and stops a server that it started. */
export const connect = (
  server: (Command | Endpoint) & Options
): Effect.Effect<Connection, McpStartFailed, Scope.Scope> =>
  Effect.flatMap(
    withPeers("An MCP client", "@modelcontextprotocol/client@2", () => import("./internal/connection.ts")),
    ({ open }) => open(server)
  )
