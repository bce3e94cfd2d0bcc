/** Answers the calls that `@effect/ai` hands over, one at a time and without their ids. */
import { MalformedOutput } from "@effect/ai/AiError"
import type * as AiTool from "@effect/ai/Tool"
import * as Effect from "effect/Effect"
import { randomId } from "../../../internal/base/index.ts"
import type { Event } from "../../../internal/contract/Batch.ts"
import type { Outcome } from "../../../internal/contract/index.ts"
import type { Toolkit } from "../../../internal/contract/Toolkit.ts"
import { notFound } from "../../../internal/tools/index.ts"
import { Gateway } from "../../internal/gateway.ts"
import type { ToolsOptions } from "./types.ts"
import { argumentsOf, declarations } from "./declarations.ts"

interface WithHandler {
  readonly tools: Record<string, AiTool.Any>
  readonly handle: (
    name: string,
    params: unknown
  ) => Effect.Effect<{ isFailure: boolean; result: Outcome; encodedResult: string }, MalformedOutput>
}

type Options = Omit<ToolsOptions<Toolkit>, "onOutcome"> & { readonly onOutcome?: (outcome: Outcome) => void }

export const withHandler = (toolkit: Toolkit, options: Options = {}): WithHandler => {
  const tools = declarations(toolkit, options)
  const gateway = new Gateway(options)
  const { onOutcome } = options
  // An interrupted call gives no value, but it still has its last event.
  const onEvent = onOutcome && ((event: Event): void => void (event._tag === "Ended" && onOutcome(event.outcome)))
  return {
    tools,
    handle: (name, params) =>
      Effect.suspend(() => {
        const id = randomId(8)
        if (Object.hasOwn(tools, name)) {
          return Effect.map(
            gateway.call(toolkit, { id, name, arguments: argumentsOf(params) }, { onEvent }),
            ({ outcome }) => ({ isFailure: outcome._tag !== "Success", result: outcome, encodedResult: outcome.text })
          )
        }
        // `generateText` refuses such a reply only after running all of its calls, whose results it then drops.
        const cause = notFound(toolkit, name, id)
        return Effect.fail(
          new MalformedOutput({ module: "EffectAi", method: "tools", description: cause.message, cause })
        )
      })
  }
}
