/** One try at a request: from a provider's events to the model's response, or to a classified failure. */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Stream from "effect/Stream"
import { noUsage } from "../wire/internal/index.ts"
import type { Usage } from "../wire/Reply.ts"
import { classify, isMalformedCall, shouldRetry } from "./classify.ts"
import type { Model } from "./Model.ts"
import { ModelNetworkError, ModelServerError } from "./ModelError.ts"
import type { Finished, ProviderFailure, ReplyEvent, ReplyStream } from "./provider.ts"
import type { FailedAttempt } from "./retry.ts"

type Attempt = Effect.Effect<Model.Response, FailedAttempt>

const rejected = (reason: string, text: string, usage: Usage): Attempt =>
  Effect.succeed({ calls: [], text, finishReason: "stop", usage, rejected: reason })

const conclude = ({ fault, reply }: Finished): Attempt => {
  if (fault === undefined) return Effect.succeed(reply)
  if (isMalformedCall(fault)) return rejected("It was malformed.", reply.text, reply.usage)
  const message = `The provider ended the reply with "${fault}".`
  return Effect.fail({ error: new ModelServerError({ message, providerCode: fault }) })
}

const recover = (failure: ProviderFailure): Attempt => {
  if (failure._tag === "CallRejected") return rejected(failure.reason, failure.text, noUsage)
  if (failure._tag !== "ErrorResponse") return Effect.fail({ error: failure })
  return Effect.flatMap(Clock.currentTimeMillis, (now) => {
    const error = classify(failure, now)
    return error._tag === "CallRejected" ? recover(error) : Effect.fail({ error, shouldRetry: shouldRetry(failure) })
  })
}

const endedEarly = (): Attempt =>
  Effect.fail({ error: new ModelNetworkError({ message: "The stream ended before the reply did." }) })

/** Runs the stream as far as its `Finished`, and shows its deltas on the way. */
export const attempt = (events: ReplyStream, onDelta: Model.Request["onDelta"]): Attempt => {
  const show = (event: ReplyEvent): Option.Option<Finished> => {
    if (event._tag === "Text" || event._tag === "Reasoning") onDelta?.(event)
    return event._tag === "Finished" ? Option.some(event) : Option.none()
  }
  return Effect.matchEffect(Stream.runHead(Stream.filterMap(events, show)), {
    onFailure: recover,
    onSuccess: Option.match({ onNone: endedEarly, onSome: conclude })
  })
}
