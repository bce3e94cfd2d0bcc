/** Schemas of the `@effect/schema` package, from before it moved into `effect`. */
import * as LegacyFormatter from "@effect/schema/ArrayFormatter"
import * as LegacyJsonSchema from "@effect/schema/JSONSchema"
import * as LegacyParser from "@effect/schema/ParseResult"
import type * as Legacy from "@effect/schema/Schema"
import type * as Effect from "effect/Effect"
import * as ParseResult from "effect/ParseResult"
import * as Schema from "effect/Schema"
import type * as AST from "effect/SchemaAST"
import type { Issue } from "../internal/contract/index.ts"
import { embed, tidy, toParseIssue, undeclaredKey } from "../internal/schemas/index.ts"

const toIssue = ({ _tag, message, path: keys }: LegacyFormatter.Issue): Issue => {
  const path = keys.map((key) => (typeof key === "number" ? key : String(key)))
  const key = path.at(-1)
  if (_tag !== "Unexpected" || typeof key !== "string") return { path, message }
  const declared = Array.from(message.matchAll(/"([^"]*)"/g), ([, field = ""]) => field)
  return { path, message: undeclaredKey(key, declared) }
}

const adapt =
  <B>(parse: (value: unknown, options: AST.ParseOptions) => Effect.Effect<B, LegacyParser.ParseIssue>) =>
  (value: unknown, options: AST.ParseOptions, ast: AST.AST): Effect.Effect<B, ParseResult.ParseIssue> =>
    ParseResult.mapError(parse(value, options), (issue) =>
      toParseIssue(ast, value, LegacyFormatter.formatIssueSync(issue).map(toIssue))
    )

/**
 * Makes an `effect/Schema` that runs a schema of `@effect/schema` 0.75, for a tool's `input`, `output` or `failure`.
 * That package does the decoding, the encoding and the JSON Schema, so transformations, descriptions and bounds stay.
 */
export const fromLegacySchema = <A, I>(schema: Legacy.Schema<A, I>): Schema.Schema<A, I> => {
  const validate = adapt(LegacyParser.validate(schema))
  // The legacy decoder checks the encoded side itself.
  const from = Schema.make<I>(
    Schema.Unknown.annotations({ jsonSchema: embed(() => tidy({ ...LegacyJsonSchema.make(schema) })) }).ast
  )
  const to = Schema.declare([], { decode: () => validate, encode: () => validate })
  return Schema.transformOrFail(from, to, {
    decode: adapt(LegacyParser.decodeUnknown(schema)),
    encode: adapt(LegacyParser.encodeUnknown(schema))
  })
}
