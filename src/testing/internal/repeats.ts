/** Tells whether a run that went on after a crash repeated a side effect. */
import * as Array from "effect/Array"
import { fingerprint, quote } from "../../internal/base/index.ts"
import type { Probed } from "../../internal/control/index.ts"
import { hasEffects } from "../../internal/tools/index.ts"

/** One start of a handler. */
export interface Start extends Probed {
  /** The key of the nearest call that the journal knows: its own, or that of a call around it. */
  readonly root: string
}

export interface Starts {
  readonly beforeCrash: ReadonlyArray<Start>
  readonly afterCrash: ReadonlyArray<Start>
  /** How often a tool's handler started when nothing went wrong. */
  readonly untouched: (toolName: string) => number
}

const keysOf = (starts: ReadonlyArray<Start>): Array<string> =>
  Array.dedupe(starts.map((start) => start.idempotencyKey))

/** Whether one of these calls to one tool had its effect twice. */
const isRepeated = ({ afterCrash, beforeCrash }: Omit<Starts, "untouched">, isSafe: boolean): boolean => {
  if (beforeCrash.length === 0 || afterCrash.length === 0) return false
  const [before, after] = [keysOf(beforeCrash), keysOf(afterCrash)]
  // A replay may get further, and make more such calls. Those have new keys beside the old ones.
  return !isSafe || (Array.difference(before, after).length > 0 && Array.difference(after, before).length > 0)
}

/** What was repeated, in words, if anything was. */
export const repeatIn = ({ afterCrash, beforeCrash, untouched }: Starts): string | undefined => {
  const repeated = afterCrash.find(({ input, root, tool }) => {
    if (!hasEffects(tool)) return false
    const isRepeatedAmong = (isAlike: (start: Start) => boolean): boolean =>
      isRepeated({ beforeCrash: beforeCrash.filter(isAlike), afterCrash: afterCrash.filter(isAlike) }, tool.idempotent)
    const isSibling = (start: Start): boolean => start.root === root && start.tool.name === tool.name
    if (isRepeatedAmong((start) => isSibling(start) && fingerprint(start.input) === fingerprint(input))) return true
    // A call with a fresh id in its input looks like another call. It shows as one call too many.
    const all = [...beforeCrash, ...afterCrash].filter((start) => start.tool.name === tool.name)
    return (tool.idempotent ? keysOf(all) : all).length > untouched(tool.name) && isRepeatedAmong(isSibling)
  })
  if (repeated === undefined) return undefined
  return repeated.tool.idempotent
    ? `${quote(repeated.tool.name)} ran again under a new key. Call it with the option \`parent\`, and the same input.`
    : `${quote(repeated.tool.name)} ran again, though it is not safe to repeat.`
}
