/** Makes a `Model` of a provider. From the inside out: timeouts, one attempt, retries, and the fallback. */
import * as Effect from "effect/Effect"
import * as Schedule from "effect/Schedule"
import * as ScheduleDecision from "effect/ScheduleDecision"
import { attempt } from "./attempt.ts"
import type { Model } from "./Model.ts"
import type { ModelError } from "./ModelError.ts"
import type { Provider } from "./provider.ts"
import { retrySchedule } from "./retry.ts"
import { type Timeouts, withTimeouts } from "./timeouts.ts"
import { cannotRequest } from "./transport.ts"

/** How patiently to ask a provider. */
export interface Patience extends Timeouts {
  /** Default: 2. */
  readonly maxRetries?: number | undefined
}

/** Tells the caller that the deltas so far are void. */
const restart = ({ onDelta }: Model.Request): Effect.Effect<void> => Effect.sync(() => onDelta?.({ _tag: "Restarted" }))

const ask = (
  provider: Provider,
  patience: Patience,
  request: Model.Request
): Effect.Effect<Model.Response, ModelError> =>
  Effect.gen(function* () {
    const { messages, onDelta, toolChoice, toolkit } = request
    const streamed = onDelta !== undefined
    const events = yield* Effect.try({
      try: () => withTimeouts(provider.send({ messages, toolkit, toolChoice, streamed }), patience),
      catch: (thrown) => cannotRequest(thrown, provider.secrets)
    })
    const schedule = Schedule.onDecision(retrySchedule(patience.maxRetries), (_, decision) =>
      ScheduleDecision.isContinue(decision) ? restart(request) : Effect.void
    )
    return yield* attempt(events, onDelta).pipe(
      Effect.retry(schedule),
      Effect.mapError(({ error }) => error)
    )
  })

/** A request that is refused for what it holds would fare no better elsewhere. */
const isWorthFallingBack = ({ _tag }: ModelError): boolean =>
  _tag !== "ModelBadRequest" && _tag !== "ModelContentFiltered"

/** The provider as a model. `fallback` is asked once the provider's retries are spent. */
export const makeModel = (provider: Provider, patience: Patience, fallback?: Model["Type"]): Model["Type"] => ({
  generate: (request) => {
    const response = ask(provider, patience, request)
    if (fallback === undefined) return response
    return Effect.catchIf(response, isWorthFallingBack, (error) =>
      Effect.gen(function* () {
        yield* restart(request)
        yield* Effect.logWarning(`Trying the fallback model. ${error._tag}: ${error.message}`)
        return yield* fallback.generate(request)
      })
    )
  }
})
