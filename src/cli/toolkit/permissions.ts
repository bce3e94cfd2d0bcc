/** The `--permissions` flag. */
import type { Gate, Tool } from "../../internal/contract/Tool.ts"
import type { Toolkit } from "../../internal/contract/Toolkit.ts"
import * as Permission from "../../Permission.ts"
import { choiceFlag } from "../shell/index.ts"
import type { Tools } from "./load-tools.ts"

/** A toolkit whose calls may need approval. */
export type GuardedToolkit = Toolkit<Tool<string, unknown, unknown, unknown, never, Gate>>

type Policy = (toolkit: Tools["toolkit"]) => GuardedToolkit

/** The values of the flag. */
export const presetNames = ["ask", "read-only", "unattended", "allow-all"] as const
type Preset = (typeof presetNames)[number]

const presets: Record<Preset, Policy> = {
  ask: Permission.askUnlessReadOnly(),
  "read-only": Permission.readOnly(),
  unattended: Permission.unattended(),
  "allow-all": Permission.allowAll()
}

/** The preset that the flag names, or else the command's default. */
export const permissionsFlag = (value: string | undefined, otherwise: Preset): Policy =>
  presets[choiceFlag("permissions", value, presetNames) ?? otherwise]
