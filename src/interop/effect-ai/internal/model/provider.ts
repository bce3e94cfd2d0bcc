/** Asks a `LanguageModel` for one reply. */
import { type AiError, isAiError } from "@effect/ai/AiError"
import type * as LanguageModel from "@effect/ai/LanguageModel"
import type * as Prompt from "@effect/ai/Prompt"
import type * as AiToolkit from "@effect/ai/Toolkit"
import * as Clock from "effect/Clock"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import { messageOf, millis, oneLine, wireName } from "../../../../internal/base/index.ts"
import { type Advice, withRetries } from "../../../../model/index.ts"
import type { Model } from "../../../../model/Model.ts"
import {
  ModelConfigError,
  type ModelError,
  ModelNetworkError,
  ModelServerError,
  ModelTimeout
} from "../../../../model/ModelError.ts"
import { noUsage } from "../../../../wire/internal/index.ts"
import type { LayerOptions } from "../types.ts"
import { declarations } from "../declarations.ts"
import { fromAiError, fromErrorPart } from "./failures.ts"
import { toPrompt } from "./prompt.ts"
import { rejection, salvage } from "./recover.ts"
import { type Part, ReplyBuilder } from "./reply.ts"

interface Prepared {
  readonly prompt: Prompt.Prompt
  readonly toolkit: AiToolkit.WithHandler<{}>
  readonly toolChoice: LanguageModel.ToolChoice<never>
  readonly disableToolCallResolution: true
}

const prepare = ({ messages, toolChoice, toolkit }: Model.Request, options: LayerOptions): Prepared => ({
  prompt: toPrompt(messages),
  toolkit: { tools: declarations(toolkit, options), handle: () => Effect.dieMessage("Only the agent runs tools.") },
  // The tools' names are not known to the compiler.
  toolChoice: typeof toolChoice === "object" ? { tool: wireName(toolChoice.name) as never } : toolChoice,
  disableToolCallResolution: true
})

const partsOf = (
  model: LanguageModel.Service,
  { onDelta, toolkit }: Model.Request,
  prepared: Prepared
): Stream.Stream<Part, AiError> =>
  onDelta !== undefined
    ? model.streamText(prepared)
    : model.generateText(prepared).pipe(
        Effect.map(({ content }): ReadonlyArray<Part> => content),
        Effect.catchTag("MalformedOutput", (error) => {
          const parts = salvage(error, toolkit)
          return parts === undefined ? Effect.fail(error) : Effect.succeed(parts)
        }),
        Stream.fromIterableEffect
      )

const attempt = (
  parts: Stream.Stream<Part, AiError | ModelError>,
  { onDelta, toolkit }: Model.Request,
  advice: Advice
): Effect.Effect<Model.Response, ModelError> => {
  const reply = new ReplyBuilder(onDelta)
  const failWith = (make: (now: number) => ModelError): Effect.Effect<never, ModelError> =>
    Effect.flatMap(Clock.currentTimeMillis, (now) => Effect.fail(make(now)))
  const read = Stream.runForEach(parts, (part) =>
    part.type === "error" ? failWith((now) => fromErrorPart(part.error, now)) : Effect.sync(() => reply.push(part))
  )
  return Effect.matchEffect(read, {
    onSuccess: (): Effect.Effect<Model.Response, ModelError> => {
      if (reply.finish === undefined && onDelta !== undefined)
        return new ModelNetworkError({ message: "The stream ended before the reply did." })
      return reply.finish?.reason === "error"
        ? new ModelServerError({ message: 'The provider ended the reply with "error".' })
        : Effect.succeed(reply.build())
    },
    onFailure: (error): Effect.Effect<Model.Response, ModelError> => {
      if (!isAiError(error)) return Effect.fail(error)
      const rejected = error._tag === "MalformedOutput" ? rejection(error, toolkit) : undefined
      if (rejected !== undefined)
        return Effect.succeed({ calls: [], text: reply.text, finishReason: "stop", usage: noUsage, rejected })
      if (error._tag === "HttpResponseError") advice.shouldRetry = error.response.headers["x-should-retry"] ?? null
      return failWith((now) => fromAiError(error, now))
    }
  })
}

export const makeClient = (model: LanguageModel.Service, options: LayerOptions): Model["Type"] => {
  const limit = millis("timeout", options.timeout ?? "10 minutes")
  const timedOut = (): ModelError =>
    new ModelTimeout({ message: `The model was silent for ${Duration.format(limit)}.` })
  return {
    generate: (request) =>
      Effect.flatMap(
        Effect.try({
          try: () => prepare(request, options),
          catch: (thrown) =>
            new ModelConfigError({ message: `The request could not be made: ${oneLine(messageOf(thrown), 500)}` })
        }),
        (prepared) =>
          withRetries(request, options.maxRetries, (advice) =>
            attempt(Stream.timeoutFail(partsOf(model, request, prepared), timedOut, limit), request, advice)
          )
      )
  }
}
