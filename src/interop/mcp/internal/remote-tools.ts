/** A server's tools and results in our shapes. */
import type { CallToolResult, ContentBlock, Progress, Tool as Listed } from "@modelcontextprotocol/client"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Schema from "effect/Schema"
import { messageOf, millis, oneLine, quote, sameJson, wireName } from "../../../internal/base/index.ts"
import type { HandlerContext } from "../../../internal/call/index.ts"
import type * as Tool from "../../../internal/contract/Tool.ts"
import { assemble, defineWithContext } from "../../../internal/tools/index.ts"
import { fromJsonSchema } from "../../../schema/json-schema.ts"
import type { Options, Tools } from "../client-types.ts"
import { McpDisconnected, McpToolError } from "../failures.ts"

export type Send = (
  tool: Listed,
  args: Record<string, unknown>,
  onProgress: (progress: Progress) => void
) => Effect.Effect<CallToolResult, McpToolError | McpDisconnected>

const failure = Schema.Union(McpToolError, McpDisconnected)

/** Attaches a block that holds bytes, and gives the text of any other. */
const readBlock = (block: ContentBlock, add: HandlerContext["attach"]): Array<string> => {
  const attach = (attachment: Tool.Attachment): Array<string> =>
    Either.isRight(Either.try(() => add(attachment))) ? [] : ["[An attachment was malformed, and is left out.]"]
  switch (block.type) {
    case "text":
      return [block.text]
    case "resource_link":
      return [`${block.name}: ${block.uri}${block.description ? ` (${block.description})` : ""}`]
    case "resource": {
      const { resource } = block
      if ("text" in resource) return [`${resource.uri}:\n${resource.text}`]
      return attach({
        mediaType: resource.mimeType ?? "application/octet-stream",
        data: resource.blob,
        name: resource.uri
      })
    }
    default:
      return attach({ mediaType: block.mimeType, data: block.data })
  }
}

/** Whether `text` says nothing beyond `value`, whose JSON is `json`. */
const repeats = (text: string, value: unknown, json: string): boolean => {
  const isSame = Either.try(() => {
    const said: unknown = JSON.parse(text)
    return sameJson(said, value) || sameJson({ result: said }, value)
  })
  return Either.getOrElse(isSame, () => false) || json.includes(JSON.stringify(text).slice(1, -1))
}

const readResult = (result: CallToolResult, context: HandlerContext): Effect.Effect<unknown, McpToolError> => {
  const attached = new Set<unknown>()
  const attach = (attachment: Tool.Attachment): void => {
    context.attach(attachment)
    attached.add(attachment.data)
  }
  const texts = result.content.flatMap((block) => readBlock(block, attach))
  const { isError, structuredContent: value } = result
  const json = JSON.stringify(value) ?? ""
  if (isError === true)
    return new McpToolError({ message: texts.join("\n") || json || "The tool failed, and gave no reason." })
  if (value === undefined) return Effect.succeed(texts.join("\n"))
  // The text should only repeat the value. What it says beyond that must still reach the model.
  const extra = texts.filter((text) => !repeats(text, value, json)).join("\n")
  const shown =
    attached.size === 0 ? json : JSON.stringify(value, (_, field) => (attached.has(field) ? "[attached]" : field))
  if (extra !== "" || shown !== json) context.show(`${shown}\n${extra}`.trimEnd())
  return Effect.succeed(value)
}

/** Throws if its input schema cannot be used. */
const toolOf = (listed: Listed, send: Send, { timeout, trustHints }: Options): Tool.Any => {
  const { annotations, description, inputSchema, name, outputSchema, title } = listed
  const hints = trustHints === true ? annotations : undefined
  const described = {
    description: description ?? title ?? "",
    input: fromJsonSchema(inputSchema),
    // A result that cannot be checked is still a result.
    output: outputSchema && Either.getOrUndefined(Either.try(() => fromJsonSchema(outputSchema))),
    failure,
    timeout,
    readOnly: hints?.readOnlyHint,
    idempotent: hints?.idempotentHint
  }
  // Progress comes in a callback, which an Effect handler's `progress` does not fit.
  return defineWithContext(name, described, (input: Record<string, unknown>, context) =>
    Effect.flatMap(send(listed, input, context.progress), (result) => readResult(result, context))
  )
}

export const toolkitOf = (list: ReadonlyArray<Listed>, send: Send, options: Options): Effect.Effect<Tools> =>
  Effect.gen(function* () {
    // Otherwise a bad option would read as a fault of every tool.
    millis("timeout", options.timeout ?? 1)
    const tools = new Map<string, Tool.Any>()
    for (const listed of list) {
      const alias = wireName(listed.name)
      const made = tools.has(alias)
        ? Either.left("It is listed twice.")
        : Either.try(() => toolOf(listed, send, options))
      if (Either.isRight(made)) tools.set(alias, made.right)
      else
        yield* Effect.logWarning(
          `The MCP tool ${quote(listed.name)} is left out. ${oneLine(messageOf(made.left), 500)}`
        )
    }
    return assemble([...tools.values()]) as Tools // Each handler fails only as `failure` says.
  })
