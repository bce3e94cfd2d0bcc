/** Lets a model write one script that calls many tools. */
import type * as Duration from "effect/Duration"
import type * as Effect from "effect/Effect"
import type * as Batch from "../internal/contract/Batch.ts"
import type { HostToolError, ScriptTrace, ToolDenied } from "../internal/contract/index.ts"
import type * as Outcomes from "../internal/contract/Outcome.ts"
import type { Tool } from "../internal/contract/Tool.ts"
import type * as Toolkit from "../internal/contract/Toolkit.ts"
import type { SandboxError, ScriptError, ScriptLimitExceeded } from "./failures.ts"
import { declare } from "./internal/declarations.ts"
import { runScript } from "./internal/run.ts"
import { scriptTool } from "./internal/tool.ts"
import type { Sandbox } from "./Sandbox.ts"

/** A value out of range is a defect that names the option. */
export interface Options extends Pick<
  Batch.Options,
  "repair" | "maxArgumentBytes" | "maxArgumentDepth" | "cleanupTimeout" | "traceContent"
> {
  /** For the script and its calls together. The wait for a worker does not count. Default: 30 seconds. */
  readonly timeout?: Duration.DurationInput | undefined
  /** Default: 64 MiB. */
  readonly maxMemoryBytes?: number | undefined
  /** Default, and the most that the engine allows: 512 KiB. */
  readonly maxStackBytes?: number | undefined
  /** Default: 256 KiB. */
  readonly maxSourceBytes?: number | undefined
  /** Of the result as JSON. Default: 1 MiB. */
  readonly maxResultBytes?: number | undefined
  /** Further logs are cut with a marker. Default: 64 KiB. */
  readonly maxLogBytes?: number | undefined
  /** Default: 1,000. */
  readonly maxCalls?: number | undefined
  /** How many calls run at once; the rest queue. Default: 32. */
  readonly concurrency?: number | undefined
  /** Sees each event of the script's calls as it happens, also when the run is interrupted. If it throws, that is logged. */
  readonly onEvent?: ((event: Batch.Event) => void) | undefined
}

/** A script that ran to its end. */
export interface Result<out O = Outcomes.Outcome> extends ScriptTrace<O> {
  /** What it returned: a JSON value, or `undefined`. */
  readonly value: unknown
}

/** Every way in which a script over toolkit `K` can fail. Each has the `logs` and the `outcomes` so far. */
export type Failure<K extends Toolkit.Toolkit> =
  HostToolError<Toolkit.Failure<K>> | ScriptError | ScriptLimitExceeded | SandboxError

/**
 * Runs `source`, the body of an async function in JavaScript or TypeScript, with the toolkit as `tools`. It ends only
 * when every call that the script made has its outcome.
 */
export const run: <K extends Toolkit.Toolkit>(
  toolkit: K,
  source: string,
  limits?: Options
) => Effect.Effect<Result<Toolkit.Outcome<K>>, Failure<K>, Sandbox | Toolkit.Services<K>> = runScript as never // The pipeline erases types.

/** TypeScript that declares `tools` for a model: each tool's input, output and declared failures. */
export const declarations: (toolkit: Toolkit.Toolkit) => string = declare

/** Options for `tool`. The limits hold for each script. */
export interface ToolOptions<Name extends string> extends Omit<Options, "onEvent"> {
  /** Default: `run_script`. */
  readonly name?: Name
  /** Goes before the instructions and the declarations. */
  readonly description?: string | undefined
}

/**
 * An ordinary tool that runs a script over `toolkit`. If the script fails, the model is told which calls took effect.
 * The events of those calls are this tool's progress, and their attachments are its own. A `Permission` policy on the
 * toolkit that holds it also holds for those calls, so they can always be denied.
 */
export const tool: <K extends Toolkit.Toolkit, const Name extends string = "run_script">(
  toolkit: K,
  options?: ToolOptions<Name>
) => Tool<
  NoInfer<Name>,
  { readonly code: string },
  Result<Toolkit.Outcome<K> | Outcomes.Failure<ToolDenied>>,
  Failure<K> | HostToolError<ToolDenied>,
  Sandbox | Toolkit.Services<K>
> = scriptTool as never // As in `run`.
