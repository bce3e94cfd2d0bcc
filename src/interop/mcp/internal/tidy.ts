/** The SDK refuses a whole list, or a whole result, over one flaw. This mends or sets aside the flawed part first. */
import { isSpecType, type JSONRPCMessage } from "@modelcontextprotocol/client"
import * as Predicate from "effect/Predicate"
import { fields, type Fields, keep, string } from "../../../wire/internal/index.ts"

/** Many serialisers write `null` for a field that is absent. */
const present = (value: unknown): Fields => keep(fields(value), (_, field) => field !== null)

const tidyTool = (given: unknown): Fields => {
  const { annotations, inputSchema, outputSchema, ...rest } = present(given)
  return {
    ...rest,
    annotations: present(annotations),
    inputSchema: { type: "object", ...present(inputSchema) },
    ...(outputSchema !== undefined && { outputSchema: present(outputSchema) })
  }
}

const tidyBlock = (given: unknown): Fields => {
  const block = present(given)
  const { data, resource } = block
  const tidy = {
    ...block,
    ...(typeof data === "string" && { data: data.replace(/^data:[^,]*;base64,/, "") }),
    ...(resource !== undefined && { resource: present(resource) })
  }
  return isSpecType.ContentBlock(tidy)
    ? tidy
    : { type: "text", text: "[A part of the result is malformed, and is left out.]" }
}

/** Before 2026-07-28, `structuredContent` and its schema can only be objects. */
export const tidy = (message: JSONRPCMessage, legacy: boolean, onLeftOut: (name: string) => void): JSONRPCMessage => {
  if (!("result" in message)) return message
  const { content, structuredContent: value, tools } = message.result
  const result = present(message.result)
  if (Array.isArray(tools)) {
    result["tools"] = tools.map(tidyTool).flatMap((tool) => {
      if (legacy && fields(tool["outputSchema"])["type"] !== "object") delete tool["outputSchema"]
      return isSpecType.Tool(tool) ? tool : (onLeftOut(string(Object(tool).name)), [])
    })
  } else if (Array.isArray(content)) {
    const misfit = legacy && value !== undefined && !Predicate.isRecord(value)
    const blocks =
      misfit && value !== null && content.length === 0 ? [{ type: "text", text: JSON.stringify(value) }] : content
    Object.assign(result, { content: blocks.map(tidyBlock), structuredContent: misfit ? undefined : value })
  }
  return { ...message, result }
}
