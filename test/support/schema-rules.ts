/** What each provider refuses in a tool's schema, written without any of the library's code. */
import { Ajv2020 } from "ajv/dist/2020.js"
import type { Toolkit } from "effect-toolcall"
import { Anthropic, OpenAiChat, OpenAiResponses } from "effect-toolcall/wire"
import { toStrictJsonSchema } from "openai/lib/transform"

export const ajv = new Ajv2020({ strict: false, validateFormats: false, validateSchema: false })

interface Sent {
  readonly name: string
  readonly strict?: boolean
  readonly parameters: any
}

const chat = (options: OpenAiChat.ChatToolOptions) => (toolkit: Toolkit.Toolkit) => ({
  tools: OpenAiChat.tools(toolkit, options).map((tool): Sent => tool.function),
  findings: OpenAiChat.check(toolkit, options)
})
const anthropic = (strict: boolean) => (toolkit: Toolkit.Toolkit) => ({
  tools: Anthropic.tools(toolkit, { strict }).map((tool): Sent => ({ ...tool, parameters: tool.input_schema })),
  findings: Anthropic.check(toolkit, { strict })
})
const responses = (strict: boolean) => (toolkit: Toolkit.Toolkit) => ({
  tools: OpenAiResponses.tools(toolkit, { strict }) as Array<Sent>,
  findings: OpenAiResponses.check(toolkit, { strict })
})

export const targets = {
  chat: chat({}),
  "chat strict": chat({ strict: true }),
  responses: responses(false),
  "responses strict": responses(true),
  anthropic: anthropic(false),
  "anthropic strict": anthropic(true),
  gemini: chat({ profile: "gemini" })
}
export type Target = keyof typeof targets

const children = (node: any): Array<any> =>
  [
    ...Object.values(node.properties ?? {}),
    ...Object.values(node.$defs ?? {}),
    node.items,
    node.additionalProperties,
    node.prefixItems,
    node.anyOf,
    node.oneOf,
    node.allOf
  ]
    .flat()
    .filter((child) => typeof child === "object")
const nodesOf = (node: any): Array<any> => [node, ...children(node).flatMap(nodesOf)]

const common = "type description properties required items enum anyOf pattern format"
const keywords = {
  openai: `${common} const additionalProperties $ref $defs minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minItems maxItems`,
  anthropic: `${common} const additionalProperties $ref $defs default minItems`,
  gemini: `${common} nullable default minimum maximum minItems maxItems minLength maxLength minProperties maxProperties`
}

export const schemaViolations = (target: Target, { name, parameters: root, strict }: Sent): Array<string> => {
  const found: Array<string> = []
  const need = (holds: unknown, rule: string) => void (holds || found.push(`${name}: ${rule}`))
  const family = target === "gemini" ? "gemini" : target.startsWith("anthropic") ? "anthropic" : "openai"
  const deref = (node: any) => root.$defs?.[node.$ref.replace("#/$defs/", "")]
  const recursive = (node: any, open: Array<any>): boolean =>
    open.includes(node) ||
    (node.$ref ? [deref(node)] : children(node)).some((child) => recursive(child, [...open, node]))

  need(/^[a-zA-Z0-9_-]{1,64}$/.test(name), "illegal name")
  need(
    root.type === "object" && !["anyOf", "oneOf", "allOf", "enum", "not", "$ref"].some((keyword) => keyword in root),
    "the root is not a plain object"
  )
  need(ajv.validateSchema(root), `not 2020-12: ${ajv.errorsText()}`)
  need(!target.startsWith("responses") || typeof strict === "boolean", "strict is not stated")
  for (const node of nodesOf(root)) {
    need(
      ![node.type].flat().includes("array") || (typeof node.items === "object" && !Array.isArray(node.items)),
      "an array without items"
    )
    need(node.$ref === undefined || deref(node), `a dangling ${node.$ref}`)
    if (strict || family === "gemini")
      for (const keyword of Object.keys(node))
        need(keywords[family].split(" ").includes(keyword), `the keyword ${keyword}`)
    if (family === "gemini") {
      need(!Array.isArray(node.type) && node.type !== "null", "a type that OpenAPI 3.0 lacks")
      need(
        !node.enum || node.enum.every((value: unknown) => typeof value === "string"),
        "an enum that is not of strings"
      )
      need(
        !node.required || node.required.every((key: string) => key in node.properties),
        "a required key without a property"
      )
    }
    if (!strict) continue
    need(node.anyOf || node.$ref ? !node.type && !node.properties : node.type, "no type, or one beside anyOf")
    need(![node.type].flat().includes("object") || node.additionalProperties === false, "an open object")
    need(family === "openai" || !(node.minItems > 1), "minItems over 1")
    need(
      family === "anthropic" || Object.keys(node.properties ?? {}).every((key) => node.required.includes(key)),
      "an optional field"
    )
    need(family === "anthropic" || node.format !== "uri", "the format uri")
  }
  if (strict && family === "anthropic") need(!recursive(root, []), "recursion")
  // OpenAI's own client throws on what its strict mode does not take.
  if (strict && family === "openai") toStrictJsonSchema(root)
  return found
}
