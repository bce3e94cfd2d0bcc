/** A `Model` that speaks Chat Completions over `fetch`: OpenAI, Ollama, vLLM, Groq, DeepSeek, Gemini's endpoint and others. */
import * as Config from "effect/Config"
import type { ConfigError } from "effect/ConfigError"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type { Options } from "./chat/options.ts"
import { makeClient } from "./chat/provider.ts"
import { Model } from "./Model.ts"

export type { Options }

/** It makes no request until it is asked. Options that cannot work then fail as `ModelConfigError`. */
export const layer = (options: Options): Layer.Layer<Model> => Layer.sync(Model, () => makeClient(options))

/** `layer` with options that come from `Config`, as in `{ apiKey: Config.redacted("OPENAI_API_KEY") }`. */
export const layerConfig = (options: {
  readonly [K in keyof Options]: Options[K] | Config.Config<Options[K]>
}): Layer.Layer<Model, ConfigError> => {
  const fields = Object.entries(options).map(
    ([key, value]) => [key, Config.isConfig(value) ? value : Effect.succeed(value)] as const
  )
  // Each field has the type of its option.
  const resolved = Effect.all(Object.fromEntries(fields)) as unknown as Effect.Effect<Options, ConfigError>
  return Layer.effect(Model, Effect.map(resolved, makeClient))
}
