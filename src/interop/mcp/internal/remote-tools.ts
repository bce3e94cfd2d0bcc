/** A server's tools and results in our shapes. */
import type { CallToolResult, ContentBlock, Progress, Tool as Listed } from "@modelcontextprotocol/client"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Schema from "effect/Schema"
import { messageOf, millis, oneLine, quote, sameJson, wireName } from "../../../internal/base/index.ts"
import type { CallState } from "../../../internal/pipeline/index.ts"
import { assemble, type Attempt, revise } from "../../../internal/tools/index.ts"
import { fromJsonSchema } from "../../../schema/json-schema.ts"
import * as Tool from "../../../Tool.ts"
import { McpDisconnected, McpToolError } from "../failures.ts"
import type { Options, Tools } from "../McpClient.ts"

export type Send = (
  tool: Listed,
  args: Record<string, unknown>,
  onProgress: (progress: Progress) => void
) => Effect.Effect<CallToolResult, McpToolError | McpDisconnected>

const failure = Schema.Union(McpToolError, McpDisconnected)

/** Attaches a block that holds bytes, and gives the text of any other. */
const readBlock = (block: ContentBlock, { attach }: Attempt): Array<string> => {
  if (block.type === "text") return [block.text]
  if (block.type === "resource_link")
    return [`${block.name}: ${block.uri}${block.description ? ` (${block.description})` : ""}`]
  if (block.type === "resource" && "text" in block.resource) return [`${block.resource.uri}:\n${block.resource.text}`]
  const attachment =
    block.type === "resource"
      ? {
          mediaType: block.resource.mimeType ?? "application/octet-stream",
          data: Object(block.resource).blob,
          name: block.resource.uri
        }
      : { mediaType: block.mimeType, data: block.data }
  return Either.isRight(Either.try(() => attach(attachment))) ? [] : ["[An attachment was malformed, and is left out.]"]
}

const readResult = (
  result: CallToolResult,
  attempt: Attempt,
  call: CallState
): Effect.Effect<unknown, McpToolError> => {
  const texts = result.content.flatMap((block) => readBlock(block, attempt))
  const { isError, structuredContent: value } = result
  const json = JSON.stringify(value) ?? ""
  if (isError === true)
    return new McpToolError({ message: texts.join("\n") || json || "The tool failed, and gave no reason." })
  if (value === undefined) return Effect.succeed(texts.join("\n"))
  // The text should only repeat the value. What it says beyond that must still reach the model.
  const repeats = (text: string): boolean =>
    Either.getOrElse(
      Either.try(() => sameJson(JSON.parse(text), value) || sameJson({ result: JSON.parse(text) }, value)),
      () => false
    ) || json.includes(JSON.stringify(text).slice(1, -1))
  const extra = texts.filter((text) => !repeats(text)).join("\n")
  const attached = new Set(call.media.map(({ data }) => data))
  const shown =
    attached.size === 0 ? json : JSON.stringify(value, (_, field) => (attached.has(field) ? "[attached]" : field))
  if (extra !== "" || shown !== json) call.shown = `${shown}\n${extra}`.trimEnd()
  return Effect.succeed(value)
}

/** Throws if its input schema cannot be used. */
const toolOf = (listed: Listed, send: Send, { timeout, trustHints }: Options): Tool.Any => {
  const { annotations, description, inputSchema, name, outputSchema, title } = listed
  const hints = trustHints === true ? annotations : undefined
  const tool = Tool.make(name, {
    description: description ?? title ?? "",
    input: fromJsonSchema(inputSchema),
    // A result that cannot be checked is still a result.
    output: outputSchema && Either.getOrUndefined(Either.try(() => fromJsonSchema(outputSchema))),
    failure,
    timeout,
    readOnly: hints?.readOnlyHint,
    idempotent: hints?.idempotentHint,
    run: () => Effect.never
  })
  // Progress comes in a callback, which an Effect handler's `progress` does not fit.
  return revise(tool, {
    handler: (input, attempt, call) =>
      Effect.flatMap(send(listed, Object(input), attempt.progress), (result) => readResult(result, attempt, call))
  })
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
