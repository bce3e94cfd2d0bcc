/** Tells whether a run that went on after a crash repeated a side effect. */
import { fingerprint, quote } from "../../internal/base/index.ts"
import type { Probed } from "../../internal/control/index.ts"

/** One start of a handler. */
export interface Start extends Probed {
  /** The key of the nearest call that the journal knows: its own, or that of a call around it. */
  readonly root: string
}

/** Calls that are the same, but for their keys, share an identity. */
const byIdentity = (starts: ReadonlyArray<Start>): Map<string, Array<Start>> => {
  const groups = new Map<string, Array<Start>>()
  for (const start of starts) {
    const identity = fingerprint([start.root, start.tool.name, start.input])
    groups.set(identity, [...(groups.get(identity) ?? []), start])
  }
  return groups
}

const lacksAKeyOf = (these: ReadonlyArray<Start>, those: ReadonlyArray<Start>): boolean =>
  those.some((that) => !these.some(({ idempotencyKey }) => idempotencyKey === that.idempotencyKey))

/** What was repeated, in words, if anything was. */
export const repeatIn = (beforeCrash: ReadonlyArray<Start>, afterCrash: ReadonlyArray<Start>): string | undefined => {
  const replayed = byIdentity(afterCrash)
  for (const [identity, first] of byIdentity(beforeCrash)) {
    const again = replayed.get(identity) ?? []
    const tool = again[0]?.tool
    if (tool === undefined || tool.readOnly) continue
    if (!tool.idempotent) return `${quote(tool.name)} ran again, though it is not safe to repeat.`
    // A replay may get further, and make more such calls. Those have new keys beside the old ones.
    if (lacksAKeyOf(again, first) && lacksAKeyOf(first, again)) {
      return `${quote(tool.name)} ran again under a new key. Call it with the option \`parent\`.`
    }
  }
  return undefined
}
