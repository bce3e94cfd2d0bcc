/** The SDK's `toModelOutput` as the model's view of a result. The host still gets the whole value. */
import type { Tool as SdkTool } from "ai"
import * as Effect from "effect/Effect"
import type * as Tool from "../../../internal/contract/Tool.ts"
import type { CallState } from "../../../internal/pipeline/index.ts"
import { definitionOf, revise, toMedia } from "../../../internal/tools/index.ts"
import { fields, string } from "../../../wire/internal/index.ts"

type Convert = NonNullable<SdkTool<unknown, unknown>["toModelOutput"]>
type Output = Awaited<ReturnType<Convert>>

/** Reads by field, since the SDK still takes seven older kinds of part. */
const textOf = (part: object, call: CallState): Array<string> => {
  const { data, filename, mediaType, text, type, url } = fields(part)
  const inner = fields(data)
  if (type === "text" || inner["type"] === "text") return [string(text ?? inner["text"])]
  const bytes = inner["type"] === "data" ? inner["data"] : data
  if (typeof bytes === "string" || bytes instanceof Uint8Array || bytes instanceof ArrayBuffer) {
    const name = string(filename) || undefined
    const content = bytes instanceof ArrayBuffer ? new Uint8Array(bytes) : bytes
    call.media = [...call.media, toMedia({ mediaType: string(mediaType), data: content, name })]
    return []
  }
  const link = url ?? inner["url"]
  const address = link instanceof URL ? link.href : string(link)
  return [
    address === "" ? "[An attachment was not sent: only its provider can read it.]" : `[Attachment at ${address}]`
  ]
}

const shown = (output: Output, call: CallState): unknown => {
  switch (output.type) {
    case "text":
    case "json":
      return output.value
    case "error-text":
      return `Error: ${output.value}`
    case "error-json":
      return `Error: ${JSON.stringify(output.value)}`
    case "execution-denied":
      return `Denied: ${output.reason ?? "The tool declined."}`
    case "content":
      return output.value.flatMap((part) => textOf(part, call)).join("\n")
  }
}

export const viewThrough = (tool: Tool.Any, convert: Convert): Tool.Any => {
  const inputs = new WeakMap<CallState, unknown>()
  const { handler } = definitionOf(tool)
  return revise(tool, {
    handler: (input, attempt, call, self) => (inputs.set(call, input), handler(input, attempt, call, self)),
    view: (output, call) =>
      Effect.map(
        Effect.promise(async () => convert({ toolCallId: call.callId, input: inputs.get(call), output })),
        (converted) => shown(converted, call)
      )
  })
}
