/** Makes our tools from `@effect/ai`'s. */
import * as AiTool from "@effect/ai/Tool"
import type * as AiToolkit from "@effect/ai/Toolkit"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { quote } from "../../../internal/base/index.ts"
import type * as Tool from "../../../internal/contract/Tool.ts"
import type { Toolkit } from "../../../internal/contract/Toolkit.ts"
import { assemble, define, type Work } from "../../../internal/tools/index.ts"
import type { ToolkitOptions } from "./types.ts"

interface Handler {
  readonly context: Context.Context<never>
  readonly handler: (input: unknown) => Work
}

/** Goes straight to what `toLayer` stored, since their `handle` would decode again and put the arguments on a span. */
const runner = ({ id, name }: AiTool.Any): Handler["handler"] => {
  const stored = Effect.serviceOption(Context.GenericTag<Handler>(id))
  return (input) =>
    Effect.flatMap(
      stored,
      Option.match({
        onNone: () => Effect.die(new TypeError(`Tool ${quote(name)} has no handler. Provide its toolkit's toLayer.`)),
        onSome: ({ context, handler }) =>
          Effect.mapInputContext(handler(input), (own: Context.Context<never>) => Context.merge(context, own))
      })
    )
}

const adoptTool = (tool: AiTool.Any, options: ToolkitOptions | undefined): Tool.Any => {
  const { annotations, description, name, parametersSchema } = tool
  if (AiTool.isProviderDefined(tool)) {
    throw new TypeError(
      `Tool ${quote(name)} is provider-defined, so it cannot be sent as a function. Leave it out of the toolkit.`
    )
  }
  return define(name, {
    ...options,
    description: description ?? AiTool.getDescriptionFromSchemaAst(parametersSchema.ast) ?? "",
    input: parametersSchema === AiTool.EmptyParams ? undefined : parametersSchema,
    output: tool.successSchema,
    failure: tool.failureSchema,
    readOnly: Context.get(annotations, AiTool.Readonly),
    idempotent: Context.get(annotations, AiTool.Idempotent),
    run: runner(tool)
  })
}

export const adopt = (toolkit: AiToolkit.Any, options?: ToolkitOptions): Toolkit =>
  assemble(Object.values(toolkit.tools).map((tool) => adoptTool(tool, options)))
