/** The set of tools that a model may call. */
import type * as Effect from "effect/Effect"
import { dual } from "effect/Function"
import { quote } from "./internal/base/index.ts"
import type * as Tool from "./internal/contract/Tool.ts"
import type { Toolkit, Tools } from "./internal/contract/Toolkit.ts"
import { assemble, isToolkit, type Middleware, rename, requireToolkit, wrap } from "./internal/tools/index.ts"

export type { Toolkit, Tools, Services, Failure, Success, Outcome } from "./internal/contract/Toolkit.ts"

/** Makes a toolkit. Throws a `TypeError` if two tools share a name. */
export const make = <const T extends ReadonlyArray<Tool.Any>>(...tools: T): Toolkit<T[number]> => assemble(tools)

/** Joins toolkits. Throws a `TypeError` if two tools share a name; `prefix` keeps them apart. */
export const merge = <const K extends ReadonlyArray<Toolkit>>(...toolkits: K): Toolkit<Tools<K[number]>> =>
  assemble(toolkits.flatMap((toolkit) => requireToolkit(toolkit).tools))

const startsWithToolkit = (args: IArguments): boolean => isToolkit(args[0])

const select =
  (keep: boolean) =>
  (self: Toolkit, ...names: ReadonlyArray<string>): Toolkit => {
    const known = new Set(self.tools.map((tool) => tool.name))
    const unknown = names.find((name) => !known.has(name))
    if (unknown !== undefined) {
      throw new TypeError(`The toolkit has no tool named ${quote(unknown)}. It has: ${[...known].join(", ")}.`)
    }
    const named = new Set(names)
    return assemble(self.tools.filter((tool) => named.has(tool.name) === keep))
  }

// A tool whose name is only known to be a string may or may not be among the named ones.
type Picked<T extends Tool.Any, Name> = T extends unknown ? ([Name & T["name"]] extends [never] ? never : T) : never
type Omitted<T extends Tool.Any, Name> = string extends Name ? T : Exclude<T, { readonly name: Name }>

/** Keeps the named tools. Throws a `TypeError` for a name that the toolkit lacks. */
export const pick: {
  <T extends Tool.Any, Name extends T["name"]>(...names: Array<Name>): (self: Toolkit<T>) => Toolkit<Picked<T, Name>>
  <T extends Tool.Any, Name extends T["name"]>(self: Toolkit<T>, ...names: Array<Name>): Toolkit<Picked<T, Name>>
} = dual(startsWithToolkit, select(true))

/** Drops the named tools. Throws a `TypeError` for a name that the toolkit lacks. */
export const omit: {
  <T extends Tool.Any, Name extends T["name"]>(...names: Array<Name>): (self: Toolkit<T>) => Toolkit<Omitted<T, Name>>
  <T extends Tool.Any, Name extends T["name"]>(self: Toolkit<T>, ...names: Array<Name>): Toolkit<Omitted<T, Name>>
} = dual(startsWithToolkit, select(false))

type Revised<T extends Tool.Any, Prefix extends string, E, R> = T extends unknown
  ? Tool.Tool<
      `${Prefix}${T["name"]}`,
      Tool.Input<T>,
      Tool.Output<T>,
      T["~types"]["error"] | E,
      T["~types"]["services"] | R,
      T["~types"]["gate"]
    >
  : never

/** Puts `prefix` before every name, as it is: include the separator, as in `"crm_"`. */
export const prefix: {
  <const P extends string>(prefix: P): <T extends Tool.Any>(self: Toolkit<T>) => Toolkit<Revised<T, P, never, never>>
  <T extends Tool.Any, const P extends string>(self: Toolkit<T>, prefix: P): Toolkit<Revised<T, P, never, never>>
} = dual(2, (self: Toolkit, text: string) => assemble(self.tools.map((tool) => rename(tool, text + tool.name))))

/** Stands for the result of whichever tool a toolkit's middleware wraps. */
export interface AnyResult {
  readonly "~toolkit": "result"
}

/** Stands for the error of whichever tool a toolkit's middleware wraps. */
export interface AnyError {
  readonly "~toolkit": "error"
}

type ToolkitMiddleware<E, R> = (
  next: Effect.Effect<AnyResult, AnyError>,
  call: Tool.Invocation
) => Effect.Effect<AnyResult, E, R>

/** Applies `Tool.use` to every tool, outside the tool's own middleware. Its errors and services join each tool's. */
export const use: {
  <E, R>(
    middleware: ToolkitMiddleware<E, R>
  ): <T extends Tool.Any>(self: Toolkit<T>) => Toolkit<Revised<T, "", Exclude<E, AnyError>, R>>
  <T extends Tool.Any, E, R>(
    self: Toolkit<T>,
    middleware: ToolkitMiddleware<E, R>
  ): Toolkit<Revised<T, "", Exclude<E, AnyError>, R>>
} = dual(2, (self: Toolkit, middleware: Middleware) => assemble(self.tools.map((tool) => wrap(tool, middleware))))
