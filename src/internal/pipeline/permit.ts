/** Stage 4: whether a decoded call may run. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { quote, snapshot } from "../base/index.ts"
import { Approver, type Outcome, ToolDenied } from "../contract/index.ts"
import type * as Tool from "../contract/Tool.ts"
import { judge, type Judgement } from "../tools/index.ts"
import type { CallState } from "./call.ts"
import { failed, interrupted } from "./outcomes.ts"
import { answerKey, requestKey } from "./record.ts"
import { logCause } from "./telemetry.ts"

/** For each approver, the tools that it approved from then on. */
const standing = new WeakMap<object, Set<string>>()

export const denied = (call: CallState, by: ToolDenied["by"], reason: string): Effect.Effect<Outcome> =>
  failed(call, new ToolDenied({ toolName: call.toolName, callId: call.callId, by, reason }))

export interface Next {
  readonly run: () => Effect.Effect<Outcome>
  /** Absent for arguments that the approver wrote, which need no second approval. */
  readonly edit: ((args: unknown) => Effect.Effect<Outcome>) | undefined
}

const ask = (call: CallState, input: unknown, mandatory: boolean, next: Next): Effect.Effect<Outcome> =>
  Effect.gen(function* () {
    const { callId, session, toolName } = call
    const approver: object = Option.getOrElse(yield* Effect.serviceOption(Approver), () => ({}))
    const always = standing.get(approver) ?? new Set()
    standing.set(approver, always)
    const request = { toolName, callId, arguments: call.arguments ?? snapshot(input), mandatory }
    const pending = { _tag: "Approval", id: call.key, ...request } as const
    const stored = session.record?.replay.answer(call, pending)
    // A durable request can be answered at any moment, so once it is out only its own answer counts.
    const isOut = session.record?.recovery !== undefined && session.record.get(requestKey(pending)) !== undefined
    const cleared = !mandatory && !isOut && (always.has(toolName) || session.record?.get(`always/${toolName}`) === true)
    if (stored === undefined && (cleared || call.begunEarlier)) return yield* next.run()
    if (session.stepAside) call.leave()
    const decision =
      stored ?? (yield* session.approvals.ask(call, call.place.index, { ...request, input }, () => call.arrive()))
    if (call.stopped) return yield* interrupted(call)
    if (decision?._tag === "Approve" && session.record !== undefined) {
      // The call can still pause, and its replay must not ask again.
      yield* session.record.put(requestKey(pending), pending)
      yield* session.record.put(answerKey(pending), { _tag: "Approve", arguments: decision.arguments })
    }

    if (decision?._tag === "Approve") {
      if (decision.always === true && !mandatory) {
        // An answer to one paused run must not clear the tool for others that share the approver.
        if (stored === undefined) always.add(toolName)
        yield* session.record?.put(`always/${toolName}`, true) ?? Effect.void
      }
      return yield* decision.arguments === undefined ? next.run() : next.edit!(decision.arguments)
    }
    if (decision?._tag === "Later" && session.record !== undefined)
      return yield* Effect.flatMap(call.park([pending]), () => interrupted(call))
    if (decision !== undefined && decision._tag !== "Deny") {
      yield* Effect.logWarning(
        decision._tag === "Later"
          ? `The call to ${quote(toolName)} is denied: only Agent.start and durable runs can wait for a later answer.`
          : `The call to ${quote(toolName)} is denied: a decision's \`_tag\` must be Approve, Deny or Later.`
      )
    }
    const reason =
      decision?._tag === "Deny" ? (decision.reason ?? "The user declined.") : "It needs approval, and none was given."
    return yield* denied(call, "approver", reason)
  })

export const permit = (call: CallState, tool: Tool.Any, input: unknown, next: Next): Effect.Effect<Outcome> => {
  let judgement: Judgement
  try {
    judgement = call.begunEarlier ? { verdict: "allow" } : judge(tool, input)
  } catch (thrown) {
    const logged = logCause(call, "A permission rule threw, so the call was denied.", Cause.die(thrown))
    return Effect.zipRight(logged, denied(call, "rule", "Its permission could not be checked."))
  }
  if (judgement.verdict === "deny") return denied(call, "rule", judgement.reason ?? "A rule forbids it.")
  // What was once asked about needs its answer, whatever the rules say by now.
  const asks =
    judgement.verdict === "ask" ||
    call.session.record?.get(requestKey({ _tag: "Approval", id: call.key })) !== undefined
  return asks && next.edit !== undefined ? ask(call, input, judgement.mandatory === true, next) : next.run()
}
