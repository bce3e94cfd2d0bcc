/** Loads the user's module of tools. */
import { existsSync } from "node:fs"
import { resolve } from "node:path"
import * as Cause from "effect/Cause"
import type * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type * as Scope from "effect/Scope"
import { createJiti } from "jiti"
import { definitionOf, isTool } from "../internal/definition.ts"
import { messageOf } from "../internal/describe.ts"
import { isToolkit } from "../internal/lookup.ts"
import { quote } from "../internal/text.ts"
import type { Tool } from "../Tool.ts"
import type { Toolkit } from "../Toolkit.ts"
import { CommandError } from "./command.ts"

export interface Tools {
  /** Nothing can check a module's services here. A missing one is a defect of the call that needs it. */
  readonly toolkit: Toolkit<Tool<string, unknown, unknown, unknown, never, "denies">>
  readonly layer: Layer.Layer<never, unknown>
}

export const loadTools = async (path: string | undefined): Promise<Tools> => {
  if (path === undefined) throw new CommandError("usage", "Name the module of tools, as in --tools ./tools.ts")
  const refuse = (why: string): CommandError => new CommandError("usage", `Cannot use ${quote(path)}: ${why}`)
  if (!existsSync(path)) throw refuse("there is no such file.")
  // No cache on disk: its default home is a folder that other users can write to.
  const jiti = createJiti(import.meta.url, { fsCache: false, interopDefault: false, sourceMaps: true })
  process.setSourceMapsEnabled(true)
  const module = await jiti.import<Record<string, unknown>>(resolve(path)).catch((error: unknown) => {
    throw refuse(messageOf(error))
  })
  // A CommonJS module's exports arrive under `default`, or as the module itself.
  const holder: Record<string, unknown> =
    [module, Object(module["default"])].find((at) => isToolkit(at["default"])) ?? module
  const toolkit = isToolkit(module) ? module : holder["default"]
  if (!isToolkit(toolkit)) {
    const found = isTool(toolkit) ? "is a single tool" : toolkit === undefined ? "is missing" : "is not a toolkit"
    throw refuse(`its default export ${found}. Write: export default Toolkit.make(tool, ...)`)
  }
  const own = holder["layer"] ?? Layer.empty
  if (!Layer.isLayer(own)) throw refuse("its export `layer` is not a Layer.")
  const scripts = toolkit.tools.some((tool) => definitionOf(tool).nested !== undefined)
  const layer = scripts ? Layer.merge((await import("../code-mode/Sandbox.ts")).Sandbox.layer(), own) : own
  return { toolkit, layer } as unknown as Tools // See the comment on `toolkit`.
}

export const buildServices = ({ layer }: Tools): Effect.Effect<Context.Context<never>, CommandError, Scope.Scope> =>
  Effect.catchAllCause(Layer.build(layer), (cause) =>
    Cause.isInterruptedOnly(cause)
      ? Effect.interrupt
      : Effect.fail(
          new CommandError("usage", `The module's \`layer\` could not be built: ${messageOf(Cause.squash(cause))}`)
        )
  )
