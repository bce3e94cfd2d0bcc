/** Loads the tools that the flags name: a user's module, the servers of an MCP config, or both. */
import { existsSync } from "node:fs"
import { resolve } from "node:path"
import * as Cause from "effect/Cause"
import type * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type * as Scope from "effect/Scope"
import { createJiti } from "jiti"
import { messageOf, quote } from "../../internal/base/index.ts"
import type { Tool } from "../../internal/contract/Tool.ts"
import type { Toolkit } from "../../internal/contract/Toolkit.ts"
import { assemble, definitionOf, isTool, isToolkit } from "../../internal/tools/index.ts"
import { CommandError } from "../shell/command.ts"
import { acquire } from "../shell/runtime.ts"

export interface Tools {
  /** Nothing can check a module's services here. A missing one is a defect of the call that needs it. */
  readonly toolkit: Toolkit<Tool<string, unknown, unknown, unknown, never, "denies">>
  readonly layer: Layer.Layer<never, unknown>
}

export const toolFlags = { tools: { type: "string" }, "mcp-config": { type: "string" } } as const

export const toolsHelp = `  --tools <module>        JavaScript or TypeScript whose default export is a toolkit.
                          It may also export a \`layer\` with the tools' services.
  --mcp-config <file>     JSON with \`mcpServers\`, beside --tools or in its place.`

const loadModule = async (path: string): Promise<{ toolkit: Toolkit; layer: unknown }> => {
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
  return { toolkit, layer: own }
}

export const loadTools = async (flags: { tools?: string; "mcp-config"?: string }): Promise<Tools> => {
  const { "mcp-config": config, tools: path } = flags
  if (path === undefined && config === undefined)
    throw new CommandError("usage", "Name the module of tools, as in --tools ./tools.ts, or give --mcp-config.")
  const { layer, toolkit } = path === undefined ? { toolkit: assemble([]), layer: Layer.empty } : await loadModule(path)
  if (config === undefined) return { toolkit, layer } as Tools // See the comment on `toolkit`.
  const { connectAll, readConfig } = await import("./mcp-config.ts")
  const remote = await acquire(connectAll(await readConfig(config)))
  try {
    return { toolkit: assemble([toolkit, ...remote].flatMap(({ tools }) => tools)), layer } as Tools
  } catch (clash) {
    throw new CommandError("usage", messageOf(clash))
  }
}

const withSandbox = ({ layer, toolkit }: Tools): Tools["layer"] =>
  toolkit.tools.some((tool) => definitionOf(tool).nested !== undefined)
    ? Layer.unwrapEffect(
        Effect.promise(async () => Layer.merge((await import("../../code-mode/Sandbox.ts")).Sandbox.layer(), layer))
      )
    : layer

export const buildServices = (tools: Tools): Effect.Effect<Context.Context<never>, CommandError, Scope.Scope> =>
  Effect.catchAllCause(Layer.build(withSandbox(tools)), (cause) =>
    Cause.isInterruptedOnly(cause)
      ? Effect.interrupt
      : Effect.fail(
          new CommandError("usage", `The module's \`layer\` could not be built: ${messageOf(Cause.squash(cause))}`)
        )
  )
