/** A tool: a name, schemas and a handler, with the policies that hold wherever it is called. */
import type * as Effect from "effect/Effect"
import type { ToolDefect } from "./internal/contract/index.ts"
import type {
  Any,
  AnySchema,
  Call,
  CallOptions,
  Failure,
  Input,
  Options,
  Output,
  PromiseCall,
  Services,
  Tool,
  TypeOf
} from "./internal/contract/Tool.ts"
import { callDirectly } from "./internal/routes/index.ts"
import { define, defineExternal, definePromise } from "./internal/tools/index.ts"

export { exclusive, lockBy, provide, requireApproval, retry, use } from "./policies.ts"

export type {
  JsonSchema,
  Gate,
  Tool,
  Any,
  Input,
  Output,
  Services,
  Failure,
  AnySchema,
  TypeOf,
  Attachment,
  Call,
  PromiseCall,
  Invocation,
  Options
} from "./internal/contract/Tool.ts"

type NoInput = Record<string, never>

/**
 * Makes a tool from an Effect handler.
 *
 * Throws a `TypeError` if the options cannot work, such as an `input` that has no JSON Schema.
 */
export const make: <
  const Name extends string,
  I extends AnySchema | undefined = undefined,
  O extends AnySchema | undefined = undefined,
  A = unknown,
  E = never,
  R = never
>(
  name: Name,
  options: Options<I, O, AnySchema> & {
    readonly run: (input: TypeOf<I, NoInput>, call: Call) => Effect.Effect<TypeOf<O, A>, E, R>
  }
) => Tool<Name, TypeOf<I, NoInput>, TypeOf<O, A>, E, R> = define

/**
 * Makes a tool from a function that returns a Promise, or a plain value.
 *
 * A rejection that matches `failure` is a typed error, an `AbortError` is an interruption, and any other is a
 * `ToolDefect`. The deadline holds even if the function ignores its `signal`, but then its work goes on unobserved.
 */
export const fromPromise: <
  const Name extends string,
  I extends AnySchema | undefined = undefined,
  O extends AnySchema | undefined = undefined,
  F extends AnySchema | undefined = undefined,
  A = unknown
>(
  name: Name,
  options: Options<I, O, F> & {
    readonly run: O extends AnySchema
      ? (input: TypeOf<I, NoInput>, call: PromiseCall) => PromiseLike<TypeOf<O, never>> | TypeOf<O, never>
      : (input: TypeOf<I, NoInput>, call: PromiseCall) => A
  }
) => Tool<Name, TypeOf<I, NoInput>, TypeOf<O, Awaited<A>>, TypeOf<F, never> | ToolDefect> = definePromise as never // Its types exist only in this signature.

/**
 * Declares a tool that runs elsewhere, such as in the user's browser. A call to it pauses a run under `Agent.start`,
 * and its result is validated when it is handed to `Agent.resume`. On any other route the call is denied.
 */
export const external: <
  const Name extends string,
  I extends AnySchema | undefined = undefined,
  O extends AnySchema | undefined = undefined,
  F extends AnySchema | undefined = undefined
>(
  name: Name,
  options: Omit<Options<I, O, F>, "timeout" | "exposeErrors">
) => Tool<Name, TypeOf<I, NoInput>, TypeOf<O, unknown>, TypeOf<F, never>, never, "denies"> = defineExternal as never // As in `fromPromise`.

export type { CallOptions } from "./internal/contract/Tool.ts"

/**
 * Calls a tool from an Effect program, through the same pipeline as a model's call.
 *
 * `input` has the handler's type, so it is checked against the schema but not decoded again.
 */
export const call: <T extends Any>(
  tool: T,
  ...rest: NoInput extends Input<T>
    ? [input?: Input<T>, options?: CallOptions]
    : [input: Input<T>, options?: CallOptions]
) => Effect.Effect<Output<T>, Failure<T>, Services<T>> = (tool, ...[input, options]) =>
  callDirectly(tool, input, options)
