/** The SDK's tools as ours. */
import { asSchema, type Tool as SdkTool } from "ai"
import * as Predicate from "effect/Predicate"
import { messageOf, quote } from "../../../internal/base/index.ts"
import type * as Tool from "../../../internal/contract/Tool.ts"
import type { Toolkit } from "../../../internal/contract/Toolkit.ts"
import { alwaysAsk, assemble, defineExternal, definePromise, gated } from "../../../internal/tools/index.ts"
import type { ToolkitOptions } from "./types.ts"
import { viewThrough } from "./model-output.ts"
import { askWhen } from "./needs-approval.ts"
import { inputOf, outputOf } from "./schemas.ts"

type Source = SdkTool<unknown, unknown, unknown>

const isAsyncIterable = (value: unknown): value is AsyncIterable<unknown> =>
  Predicate.hasProperty(value, Symbol.asyncIterator)

const lastOf = async (updates: AsyncIterable<unknown>, call: Tool.PromiseCall): Promise<unknown> => {
  let last: unknown
  for await (last of updates) {
    // Leaving the loop ends a generator that ignores its signal.
    call.signal.throwIfAborted()
    call.progress(last)
  }
  return last
}

const contextOf = async ({ contextSchema }: Source, given: unknown): Promise<unknown> => {
  const result = contextSchema === undefined ? undefined : await asSchema(contextSchema).validate?.(given)
  if (result?.success === false) throw result.error
  return result === undefined ? given : result.value
}

const define = (name: string, source: Source, options: ToolkitOptions, context: unknown): Tool.Any => {
  const schema = (field: string, read: () => unknown): unknown => {
    try {
      return read()
    } catch (cause) {
      throw new TypeError(`The \`${field}\` of tool ${quote(name)} cannot be used: ${messageOf(cause)}`, { cause })
    }
  }
  const { description = "", execute } = source
  const common = {
    description: typeof description === "string" ? description : description({ context }),
    input: schema("inputSchema", () => inputOf(source.inputSchema)),
    readOnly: options.readOnly?.includes(name),
    idempotent: options.idempotent?.includes(name)
  }
  if (execute === undefined)
    return defineExternal(name, { ...common, output: schema("outputSchema", () => outputOf(source.outputSchema)) })
  return definePromise(name, {
    ...common,
    timeout: options.timeout,
    exposeErrors: options.exposeErrors,
    run: async (input, call) => {
      const execution = { toolCallId: call.callId, messages: [], abortSignal: call.signal }
      const result = execute.call(source, input, { ...execution, context: await contextOf(source, context) })
      return isAsyncIterable(result) ? lastOf(result, call) : result
    }
  })
}

const adoptOne = (name: string, source: Source, options: ToolkitOptions): Tool.Any => {
  if (source.isProviderExecuted === true) {
    throw new TypeError(`Tool ${quote(name)} is executed by its provider, so a toolkit cannot run it. Leave it out.`)
  }
  const context = options.toolsContext?.[name]
  const { needsApproval, toModelOutput } = source
  const plain = define(name, source, options, context)
  const tool = toModelOutput === undefined ? plain : viewThrough(plain, toModelOutput.bind(source))
  if (typeof needsApproval !== "function") return needsApproval === true ? gated(tool, alwaysAsk) : tool
  return askWhen(tool, async (input) => {
    // A verdict that rests on messages which we do not have must not let the call through.
    let blind = false
    const details = {
      toolCallId: "",
      context: await contextOf(source, context),
      get messages() {
        blind = true
        return []
      }
    }
    return (await needsApproval.call(source, input, details)) || blind
  })
}

export const adopt = (toolSet: Readonly<Record<string, Source>>, options: ToolkitOptions = {}): Toolkit => {
  const stray = [...(options.readOnly ?? []), ...(options.idempotent ?? [])].find(
    (name) => !Object.hasOwn(toolSet, name)
  )
  if (stray !== undefined) throw new TypeError(`The options name ${quote(stray)}, but the tool set has no such tool.`)
  return assemble(Object.entries(toolSet).map(([name, source]) => adoptOne(name, source, options)))
}
