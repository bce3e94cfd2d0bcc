/** Asks a provider of the SDK directly. Through `generateText`, arguments would be parsed before our repair saw them. */
import { gateway, type LanguageModel, wrapLanguageModel } from "ai"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { messageOf } from "../../../../internal/base/index.ts"
import { type Advice, scopedSignal, within, withRetries } from "../../../../model/index.ts"
import type { Model } from "../../../../model/Model.ts"
import { type ModelError, ModelNetworkError, ModelServerError } from "../../../../model/ModelError.ts"
import type { LayerOptions } from "../types.ts"
import { modelErrorOf } from "./failures.ts"
import type { CallOptions, Generated, ProviderModel } from "./sdk-types.ts"
import { isMalformed, replyOf } from "./reply.ts"
import { requestOf } from "./request.ts"
import { Assembly } from "./stream.ts"

/** Wrapping a model brings one of an older specification up to date. */
const resolve = (model: LanguageModel): ProviderModel =>
  wrapLanguageModel({
    model: typeof model === "string" ? (globalThis.AI_SDK_DEFAULT_PROVIDER ?? gateway).languageModel(model) : model,
    middleware: []
  })

const attempt = (
  model: LanguageModel,
  { maxRetries: _, stallTimeout, timeout, ...settings }: LayerOptions,
  request: Model.Request,
  advice: Advice
): Effect.Effect<Generated, ModelError, Scope.Scope> =>
  Effect.gen(function* () {
    const fail = (thrown: unknown, stage: "request" | "read" | "part"): Effect.Effect<never, ModelError> =>
      Effect.flatMap(Clock.currentTimeMillis, (now) => Effect.fail(modelErrorOf(thrown, stage, advice, now)))
    const wait = <A>(stage: "request" | "read", start: () => PromiseLike<A>): Effect.Effect<A, ModelError> =>
      within(
        stage,
        { stallTimeout, timeout },
        Effect.catchAll(
          Effect.tryPromise(async () => start()),
          ({ error }) => fail(error, stage)
        )
      )
    const signal = yield* scopedSignal
    const call = (): CallOptions => ({ ...settings, ...requestOf(request), abortSignal: signal })
    if (request.onDelta === undefined) return yield* wait("request", () => resolve(model).doGenerate(call()))

    const reader = (yield* wait("request", () => resolve(model).doStream(call()))).stream.getReader()
    yield* Effect.addFinalizer(() => Effect.sync(() => void reader.cancel().catch(() => {})))
    const assembly = new Assembly(request.onDelta)
    while (assembly.generated === undefined) {
      const { done, value } = yield* wait("read", () => reader.read())
      if (done) return yield* new ModelNetworkError({ message: "The stream ended before the reply did." })
      if (value.type === "error") return yield* fail(value.error, "part")
      assembly.add(value)
    }
    return assembly.generated
  })

const conclude = (generated: Generated): Effect.Effect<Model.Response, ModelError> =>
  Effect.gen(function* () {
    for (const warning of generated.warnings) yield* Effect.logWarning(`The provider warns: ${messageOf(warning)}`)
    const { raw, unified } = generated.finishReason
    if (unified !== "error" || isMalformed(generated.finishReason)) return replyOf(generated)
    return yield* new ModelServerError({
      message: `The provider ended the reply with "${raw ?? unified}".`,
      providerCode: raw
    })
  })

export const makeClient = (model: LanguageModel, options: LayerOptions): Model["Type"] => ({
  generate: (request) =>
    withRetries(request, options.maxRetries, (advice) =>
      Effect.flatMap(Effect.scoped(attempt(model, options, request, advice)), conclude)
    )
})
