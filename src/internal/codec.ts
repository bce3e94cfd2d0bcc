/** A tool's schemas, compiled once. */
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as ParseResult from "effect/ParseResult"
import * as Schema from "effect/Schema"
import * as AST from "effect/SchemaAST"
import type { Issue } from "../failures.ts"
import type { JsonSchema } from "../Tool.ts"
import { flatten } from "./issues.ts"
import { fromAst, noArguments } from "./json-schema.ts"

export type Checked = Either.Either<unknown, ReadonlyArray<Issue>>

/** The answer itself when the schema is synchronous, as nearly all are, so that it needs no fiber and no timer. */
export type Check = (value: unknown) => Checked | Effect.Effect<Checked>

export interface Codec {
  /** From JSON to the handler's type. */
  readonly decode: Check
  /** Checks a value that already has the handler's type. */
  readonly validate: Check
  /** From the handler's type to JSON, leaving out undeclared fields. */
  readonly encode: Check
  readonly is: (value: unknown) => boolean
  /** Throws if the schema has no JSON Schema. */
  readonly jsonSchema: () => JsonSchema
}

export const isReady = (result: Checked | Effect.Effect<Checked>): result is Checked => Either.isEither(result)

const check =
  (parser: (value: unknown) => Effect.Effect<unknown, ParseResult.ParseIssue>): Check =>
  (value) => {
    const result = parser(value)
    const ready = ParseResult.eitherOrUndefined(result)
    return ready === undefined ? Effect.either(Effect.mapError(result, flatten)) : Either.mapLeft(ready, flatten)
  }

const fromSchema = (schema: Schema.Schema<unknown>): Codec => ({
  // The JSON Schema that the model sees forbids extra keys, so dropping one in silence would hide a misspelt option.
  decode: check(ParseResult.decodeUnknown(schema, { errors: "all", onExcessProperty: "error" })),
  validate: check(ParseResult.validate(schema, { errors: "all" })),
  encode: check(ParseResult.encodeUnknown(schema, { errors: "all" })),
  is: ParseResult.is(schema, { exact: false }),
  jsonSchema: () => fromAst(schema.ast)
})

const refuseKeys: Check = (value) => {
  const keys = Object.keys(Object(value)).slice(0, 20)
  if (keys.length === 0) return Either.right({})
  return Either.left(keys.map((key) => ({ path: [key], message: "is not allowed: this tool takes no arguments" })))
}

const noInput: Codec = {
  decode: refuseKeys,
  validate: refuseKeys,
  encode: refuseKeys,
  is: (value) => Object.keys(Object(value)).length === 0,
  jsonSchema: () => noArguments
}

/** Throws if `schema` is of no kind that we know. */
export const compile = (schema: unknown): Codec => {
  // The options' types have already ruled out schemas that need services.
  if (Schema.isSchema(schema)) return fromSchema(schema as Schema.Schema<unknown>)
  throw new TypeError(
    'it is not a schema. For raw JSON Schema, use `fromJsonSchema` from "effect-toolcall/json-schema".'
  )
}

/** `Schema.Struct({})` accepts any value but null, though whoever writes it means "no arguments". */
const isEmptyStruct = (schema: unknown): boolean =>
  Schema.isSchema(schema) &&
  AST.isTypeLiteral(schema.ast) &&
  schema.ast.propertySignatures.length + schema.ast.indexSignatures.length === 0

export const compileInput = (schema: unknown): Codec =>
  schema === undefined || isEmptyStruct(schema) ? noInput : compile(schema)
