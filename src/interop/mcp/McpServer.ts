/** Serves a toolkit over MCP, to clients of 2025-11-25 and of 2026-07-28. */
import type { Readable, Writable } from "node:stream"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type * as Redacted from "effect/Redacted"
import type * as Scope from "effect/Scope"
import { withPeers } from "../../internal/base/index.ts"
import type * as Batch from "../../internal/contract/Batch.ts"
import type { Approver } from "../../internal/contract/index.ts"
import type * as Toolkit from "../../internal/contract/Toolkit.ts"
import type { McpStartFailed } from "./failures.ts"

/** The options of a batch hold for all the server's calls together. */
export interface Options<K extends Toolkit.Toolkit = Toolkit.Toolkit> extends Omit<Batch.Options, "failFast"> {
  /** What clients show. Default: `effect-toolcall`. */
  readonly name?: string | undefined
  readonly version?: string | undefined
  /** Tells the client's model how to use the tools. */
  readonly instructions?: string | undefined
  /** How long a call waits for the client's approval. Default: 10 minutes. */
  readonly approvalTimeout?: Duration.DurationInput | undefined
  /** Gets each call's outcome, with its typed failure, also after a cancel. If it throws, that is logged. */
  readonly onOutcome?: ((outcome: Toolkit.Outcome<K>) => void) | undefined
}

/** Options for `stdio`. */
export interface StdioOptions<K extends Toolkit.Toolkit = Toolkit.Toolkit> extends Options<K> {
  /** Default: the process's standard input and output. */
  readonly streams?: { readonly input: Readable; readonly output: Writable } | undefined
}

/** Options for `http`. */
export interface HttpOptions<K extends Toolkit.Toolkit = Toolkit.Toolkit> extends Options<K> {
  /** With 0, any free port. */
  readonly port: number
  /** Any address but loopback needs a `token`. Default: `127.0.0.1`. */
  readonly host?: string | undefined
  /** Every request must then have `Authorization: Bearer <token>`. */
  readonly token?: Redacted.Redacted | string | undefined
  /** Names that `Host` and `Origin` may hold, with any port, beside those of loopback and `host`. */
  readonly allowedHosts?: ReadonlyArray<string> | undefined
  /** Default: 4 MiB. */
  readonly maxBodyBytes?: number | undefined
}

/** The client answers approvals, so no `Approver` is needed. */
type Services<K extends Toolkit.Toolkit> = Exclude<Toolkit.Services<K>, Approver>

const load = <A>(module: () => Promise<A>): Effect.Effect<A> =>
  withPeers("An MCP server", "@modelcontextprotocol/server@2 @modelcontextprotocol/node@2", module)

// The pipeline erases the types of tools, so the options are cast to their widest form.

/**
 * Serves until the client closes standard input, and then interrupts the calls that still run. Meanwhile, what is
 * written through `console` or `process.stdout` goes to standard error.
 */
export const stdio = <K extends Toolkit.Toolkit>(
  toolkit: K,
  options: StdioOptions<K> = {}
): Effect.Effect<void, never, Services<K>> =>
  Effect.flatMap(
    load(() => import("./internal/serve-stdio.ts")),
    ({ serve }) => serve(toolkit, options as StdioOptions)
  )

/** Serves Streamable HTTP at the `url` that it gives. Closing the scope interrupts the calls that still run. */
export const http = <K extends Toolkit.Toolkit>(
  toolkit: K,
  options: HttpOptions<K>
): Effect.Effect<{ readonly url: string }, McpStartFailed, Services<K> | Scope.Scope> =>
  Effect.flatMap(
    load(() => import("./internal/serve-http.ts")),
    ({ serve }) => serve(toolkit, options as HttpOptions)
  )
