/** The seam between a model's transport and everything that all transports share. */
import * as Data from "effect/Data"
import type * as Stream from "effect/Stream"
import type { Reply } from "../wire/Reply.ts"
import type { Model } from "./Model.ts"
import type { ModelError } from "./ModelError.ts"
import type { Secret } from "./secrets.ts"

/** Sends one request. It neither retries nor keeps time; `makeModel` adds both. */
export interface Provider {
  /** The keys that it knows it sends. */
  readonly secrets: ReadonlyArray<Secret>
  /**
   * Prepares a request, and throws if it cannot be made. Each run of the stream sends it once, and stopping the stream
   * must end it. A stream that ends before `Finished` counts as a dropped connection.
   */
  readonly send: (request: ProviderRequest) => ReplyStream
}

/** What a provider is asked. */
export interface ProviderRequest extends Omit<Model.Request, "onDelta"> {
  /** Whether the caller wants the reply as it is written. */
  readonly streamed: boolean
}

/** What comes of one request. */
export type ReplyStream = Stream.Stream<ReplyEvent, ProviderFailure>

/** One step of a reply. Every event shows that the model is still there, and `Alive` shows nothing else. */
export type ReplyEvent = Exclude<Model.Delta, { readonly _tag: "Restarted" }> | { readonly _tag: "Alive" } | Finished

/** The last event. Nothing after it is read. */
export interface Finished {
  readonly _tag: "Finished"
  readonly reply: Reply
  /** The provider's finish reason, if that reports a failure. */
  readonly fault?: string | undefined
}

/** The event for anything that arrives and is not text. */
export const alive: ReplyEvent = { _tag: "Alive" }

/** The server answered with an error of its own. `classify` tells what it means, in one way for every provider. */
export class ErrorResponse extends Data.TaggedClass("ErrorResponse")<{
  /** For an error inside a stream, it is 200. */
  readonly status: number
  readonly headers: Headers
  /** The server's error object, if it sent one. */
  readonly error: unknown
  /** What to tell the developer. It is scrubbed later, so it must not have been cut in the middle of a key. */
  readonly detail: string
  /** The keys that were sent, or `"unknown"` if the provider cannot see them. */
  readonly secrets: ReadonlyArray<Secret> | "unknown"
}> {}

/** The model's own call was refused before we saw it. That is the model's mistake, so the model is told. */
export class CallRejected extends Data.TaggedClass("CallRejected")<{
  readonly reason: string
  /** What the model wrote, as far as it is known. */
  readonly text: string
}> {}

/** How one request can fail. A `ModelError` must hold no key. */
export type ProviderFailure = ModelError | ErrorResponse | CallRejected
