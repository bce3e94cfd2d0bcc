/** Our tools and outcomes in MCP's shapes. */
import type { CallToolResult, ContentBlock, Tool as Listed } from "@modelcontextprotocol/server"
import * as Either from "effect/Either"
import * as Encoding from "effect/Encoding"
import { definitionOf } from "../../../internal/definition.ts"
import { wireName } from "../../../internal/names.ts"
import type { Media } from "../../../Outcome.ts"
import type * as Tool from "../../../Tool.ts"
import { sanitise } from "../../../wire/internal/exchanges.ts"
import type { Answered } from "../../internal/gateway.ts"

/** A client refuses a result that has a schema and no `structuredContent`, so a tool that can give nothing lists none. */
const outputSchemaOf = (tool: Tool.Any): Tool.JsonSchema | undefined => {
  const { output } = definitionOf(tool)
  const schema = Either.getOrUndefined(Either.try(() => (output?.is(undefined) ? undefined : output?.jsonSchema())))
  const constrains = ["type", "anyOf", "oneOf", "allOf", "$ref", "enum", "const"].some((key) => key in Object(schema))
  return constrains ? schema : undefined
}

export const list = (tool: Tool.Any): Listed => {
  const outputSchema = outputSchemaOf(tool)
  return sanitise({
    name: /^[\w.-]{1,128}$/.test(tool.name) ? tool.name : wireName(tool.name),
    description: tool.description,
    inputSchema: { ...tool.inputSchema, type: "object" },
    ...(outputSchema && { outputSchema }),
    annotations: { readOnlyHint: tool.readOnly, idempotentHint: tool.idempotent, destructiveHint: !tool.readOnly }
  })
}

const blockOf = ({ data, mediaType: mimeType, name = "attachment" }: Media): ContentBlock => {
  if (mimeType.startsWith("image/")) return { type: "image", mimeType, data }
  if (mimeType.startsWith("audio/")) return { type: "audio", mimeType, data }
  const text = mimeType.startsWith("text/") ? Either.getOrUndefined(Encoding.decodeBase64String(data)) : undefined
  // Text in another encoding than UTF-8 stays bytes.
  const body = text === undefined || text.includes("\uFFFD") ? { blob: data } : { text }
  return { type: "resource", resource: { uri: `attachment:///${encodeURIComponent(name)}`, mimeType, ...body } }
}

export const resultOf = ({ json, outcome }: Answered, listed: Listed | undefined): CallToolResult => {
  const content = [{ type: "text", text: outcome.text } as const, ...outcome.media.map(blockOf)]
  if (outcome._tag !== "Success") return { content, isError: true }
  return listed?.outputSchema === undefined || json === undefined
    ? { content }
    : { content, structuredContent: JSON.parse(json) }
}
