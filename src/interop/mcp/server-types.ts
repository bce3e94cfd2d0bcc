/** The public types of `McpServer`, kept below the code that uses them. */
import type { Readable, Writable } from "node:stream"
import type * as Duration from "effect/Duration"
import type * as Redacted from "effect/Redacted"
import type * as Batch from "../../internal/contract/Batch.ts"
import type * as Toolkit from "../../internal/contract/Toolkit.ts"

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
