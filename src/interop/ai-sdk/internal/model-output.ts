/** The SDK's `toModelOutput` as the model's view of a result. The host still gets the whole value. */
import type { Tool as SdkTool } from "ai"
import * as Effect from "effect/Effect"
import type { Media } from "../../../internal/contract/index.ts"
import type * as Tool from "../../../internal/contract/Tool.ts"
import { revise, toMedia } from "../../../internal/tools/index.ts"
import { fields, string } from "../../../wire/internal/index.ts"

type Convert = NonNullable<SdkTool<unknown, unknown>["toModelOutput"]>
type Output = Awaited<ReturnType<Convert>>

/** Reads by field, since the SDK still takes seven older kinds of part. */
const readPart = (part: object): string | Media => {
  const { data, filename, mediaType, text, type, url } = fields(part)
  const inner = fields(data)
  if (type === "text" || inner["type"] === "text") return string(text ?? inner["text"])
  const bytes = inner["type"] === "data" ? inner["data"] : data
  if (typeof bytes === "string" || bytes instanceof Uint8Array || bytes instanceof ArrayBuffer) {
    const name = string(filename) || undefined
    const content = bytes instanceof ArrayBuffer ? new Uint8Array(bytes) : bytes
    return toMedia({ mediaType: string(mediaType), data: content, name })
  }
  const link = url ?? inner["url"]
  const address = link instanceof URL ? link.href : string(link)
  return address === "" ? "[An attachment was not sent: only its provider can read it.]" : `[Attachment at ${address}]`
}

const shown = (output: Output): { readonly value: unknown; readonly media: ReadonlyArray<Media> } => {
  switch (output.type) {
    case "text":
    case "json":
      return { value: output.value, media: [] }
    case "error-text":
      return { value: `Error: ${output.value}`, media: [] }
    case "error-json":
      return { value: `Error: ${JSON.stringify(output.value)}`, media: [] }
    case "execution-denied":
      return { value: `Denied: ${output.reason ?? "The tool declined."}`, media: [] }
    case "content": {
      const parts = output.value.map(readPart)
      const texts = parts.filter((part) => typeof part === "string")
      return { value: texts.join("\n"), media: parts.filter((part) => typeof part !== "string") }
    }
  }
}

export const viewThrough = (tool: Tool.Any, convert: Convert): Tool.Any =>
  revise(tool, {
    view: (output, { callId, input }) =>
      Effect.map(
        Effect.promise(async () => convert({ toolCallId: callId, input, output })),
        shown
      )
  })
