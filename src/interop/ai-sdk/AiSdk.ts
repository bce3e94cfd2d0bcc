/** The Vercel AI SDK, three ways: our tools in its loop, its tools in a toolkit, and its models under `Agent`. */
import type * as Ai from "ai"
import type * as Duration from "effect/Duration"
import type * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type * as Batch from "../../internal/contract/Batch.ts"
import type { Approver, Media, Outcome, ToolDefect } from "../../internal/contract/index.ts"
import type * as Tool from "../../internal/contract/Tool.ts"
import type * as Toolkit from "../../internal/contract/Toolkit.ts"
import { Model } from "../../model/Model.ts"
import { adopt } from "./internal/adopt.ts"
import { makeClient } from "./internal/model/provider.ts"
import { expose } from "./internal/expose.ts"
import type { CallOptions } from "./internal/model/sdk-types.ts"

/** `R` is what `offload` needs. */
export interface ToolsOptions<in O = Outcome, out R = never> extends Omit<Batch.Options<R>, "failFast"> {
  /** Gets each call's typed outcome as it ends, also after an abort. If it throws, that is logged. */
  readonly onOutcome?: ((outcome: O) => void) | undefined
}

/** The `output` of a successful call in the SDK's results: the model's view, as plain JSON. */
export interface Result {
  readonly text: string
  readonly media: ReadonlyArray<Media>
}

/** A name that providers refuse is sent under an alias, which the types cannot spell. */
type WireName<Name extends string> = Name extends `${string}${"." | "/" | ":" | " "}${string}` ? string : Name

/** Options for `generateText`, `streamText` and `ToolLoopAgent`. Spread them in. */
export interface Tools<Name extends string = string> {
  readonly tools: { [N in WireName<Name>]: Ai.Tool<unknown, Result> }
  /** It leaves alone the calls to any other tools that you add. */
  readonly repairToolCall: Ai.ToolCallRepairFunction<Ai.ToolSet>
  readonly toolApproval: {
    [N in WireName<Name>]: (
      input: unknown,
      call: { toolCallId: string; messages: Array<Ai.ModelMessage> }
    ) => Promise<"user-approval" | "not-applicable">
  }
}

/**
 * A toolkit for the SDK's own loop. The tools keep the services of this Effect, so use them while those are open.
 *
 * A failed call is a `tool-error` whose `error` reads as the outcome's `text` and has the typed failure as its `cause`.
 * A call that a policy asks about becomes an approval request, and runs only if the messages hold its approval. Calls
 * inside a script go to the `Approver`, if there is one, and are otherwise denied.
 */
export const tools: <K extends Toolkit.Toolkit, R = never>(
  toolkit: K,
  options?: ToolsOptions<Toolkit.Outcome<K>, R>
) => Effect.Effect<Tools<Toolkit.Tools<K>["name"]>, never, Exclude<Toolkit.Services<K>, Approver> | R> = expose as never // The pipeline erases the types of tools.

/** What the SDK's tools cannot say for themselves. */
export interface ToolkitOptions<Name extends string = string> {
  /** The tools that change nothing. */
  readonly readOnly?: ReadonlyArray<Name> | undefined
  /** The tools that are safe to repeat. */
  readonly idempotent?: ReadonlyArray<Name> | undefined
  /** The deadline for each call. Default: 5 minutes. */
  readonly timeout?: Duration.DurationInput | undefined
  /** Sends the model the messages of what the tools throw, as the SDK does. Default: false. */
  readonly exposeErrors?: boolean | undefined
  /** Each tool's `context`, as in the SDK's option of this name. */
  readonly toolsContext?: { readonly [N in Name]?: unknown } | undefined
}

// The SDK's own `InferToolInput` does not take a member of a `ToolSet` under `exactOptionalPropertyTypes`.
type InputOf<T> = T extends { readonly inputSchema: infer S } ? Ai.InferSchema<S> : never
type OutputOf<T> = [T] extends [Ai.Tool] ? Ai.InferToolOutput<T> : unknown

/** The tools of a tool set. Its type does not say which have `needsApproval`, so any of them can be denied. */
export type Adopted<S extends Ai.ToolSet> = {
  [N in keyof S & string]: Tool.Tool<N, InputOf<S[N]>, OutputOf<S[N]>, ToolDefect, never, "denies">
}[keyof S & string]

/**
 * The SDK's tools as a toolkit. One with no `execute` is a `Tool.external`. A call that `needsApproval` goes to the
 * `Approver`, and is denied if there is none.
 *
 * Throws a `TypeError` for a tool that the provider executes, and for a JSON Schema that is still a promise.
 */
export const toolkit: <S extends Ai.ToolSet>(
  toolSet: S,
  options?: ToolkitOptions<NoInfer<keyof S & string>>
) => Toolkit.Toolkit<Adopted<S>> = adopt as never // As in `tools`.

/** The SDK's call settings, such as `temperature`, `maxOutputTokens` and `providerOptions`, and our own. */
export interface LayerOptions extends Omit<
  CallOptions,
  "prompt" | "tools" | "toolChoice" | "abortSignal" | "includeRawChunks"
> {
  /** How often a transient failure is tried again. Default: 2. */
  readonly maxRetries?: number | undefined
  /** How long to wait for a reply, or for a stream to begin. Default: 10 minutes. */
  readonly timeout?: Duration.DurationInput | undefined
  /** How long a stream may go silent. Default: 2 minutes. */
  readonly stallTimeout?: Duration.DurationInput | undefined
}

/** Any of the SDK's language models as a `Model`. A string is resolved by the SDK's default provider. */
export const layer = (model: Ai.LanguageModel, options: LayerOptions = {}): Layer.Layer<Model> =>
  Layer.sync(Model, () => makeClient(model, options))
