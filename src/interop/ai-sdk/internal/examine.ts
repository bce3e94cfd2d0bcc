/** The pipeline's first stages without the rest, for the SDK's hooks that ask about a call before it runs. */
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Exit from "effect/Exit"
import { decode, parseArguments } from "../../../internal/arguments/index.ts"
import type * as Tool from "../../../internal/contract/Tool.ts"
import { inSurroundings } from "../../../internal/control/index.ts"
import { check, Session, type Settings } from "../../../internal/pipeline/index.ts"
import { judge, type Judgement } from "../../../internal/tools/index.ts"

export interface Examined {
  /** The JSON that decodes, after any repair. */
  readonly arguments: unknown
  readonly verdict: Judgement["verdict"]
}

/** `undefined` for arguments that do not decode. Nothing is logged or traced: the real call does that. */
export const examine = (settings: Settings, tool: Tool.Any, given: unknown): Effect.Effect<Examined | undefined> =>
  Effect.gen(function* () {
    const parsed = parseArguments({ arguments: given }, settings)
    if (Either.isLeft(parsed)) return undefined
    const call = new Session(settings).open(undefined, "", tool.name)
    call.here = yield* inSurroundings(Effect.succeed)
    const { exit } = yield* check(call, tool, () => decode(call, tool, parsed.right))
    if (Exit.isFailure(exit) || Either.isLeft(exit.value)) return undefined
    const input = exit.value.right
    const judged = Either.try(() => judge(tool, input).verdict)
    return { arguments: call.arguments, verdict: Either.getOrElse(judged, () => "deny" as const) }
  })
