/** The turns of a chat: kept in memory, or each as a durable run. */
import { createHash } from "node:crypto"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { Agent, type Message, type Model } from "../../agent/index.ts"
import { Durable } from "../../durable/index.ts"
import { openStatuses } from "../../durable/internal/rows.ts"
import { Approver } from "../../internal/contract/index.ts"
import type { Gate, Tool } from "../../internal/contract/Tool.ts"
import type { Toolkit } from "../../internal/contract/Toolkit.ts"
import type { CommandError } from "../shell/command.ts"
import { openStore } from "./store.ts"

type Options = Pick<
  Agent.Options<Toolkit<Tool<string, unknown, unknown, unknown, never, Gate>>>,
  "toolkit" | "system" | "maxSteps" | "onEvent"
>

/** Gives `undefined` if it is left waiting for an answer. */
export type Turn = Effect.Effect<Agent.Done | undefined, { readonly message: string }>

export interface Turns {
  /** The turn that an earlier process did not finish. */
  readonly unfinished?: Turn | undefined
  readonly next: (prompt: string) => Turn
  /** What Ctrl-C does beyond interrupting the turn. */
  readonly stop: Effect.Effect<void>
}

export const inMemory = (options: Options, approver: Approver["Type"]): Effect.Effect<Turns, never, Model> =>
  Effect.map(Effect.context<Model>(), (services) => {
    let messages: ReadonlyArray<Message> = []
    const onExit = (transcript: { messages: typeof messages }): Effect.Effect<void> =>
      Effect.sync(() => void (messages = transcript.messages))
    const next: Turns["next"] = (prompt) =>
      Agent.run({ ...options, messages, prompt, onExit }).pipe(
        Effect.provideService(Approver, approver),
        Effect.provide(services)
      )
    return { next, stop: Effect.void }
  })

export const inStore = (
  options: Options,
  approver: Approver["Type"],
  store: string,
  conversation: string
): Effect.Effect<Turns, CommandError, Model | Scope.Scope> =>
  Effect.gen(function* () {
    // A job of its own, so that on a shared store no other chat, with other tools, takes its runs.
    const name = /^[\w.-]{1,35}$/.test(conversation)
      ? conversation
      : createHash("sha256").update(conversation).digest("hex").slice(0, 16)
    const job = Durable.agent(`chat.${name}`, options)
    const opened = yield* openStore({ store, jobs: [job], shutdownTimeout: "5 seconds", takeoverAfter: "10 seconds" })
    const [last] = yield* Effect.orDie(Effect.provide(Durable.list({ job: job.name, limit: 1 }), opened))
    let runId = last?.runId
    // In a run, `always` lasts for that run, which here is one turn.
    const always = new Set<string>()

    /** Gives false if the input ended first. `toolcall runs` can answer too, and then the question is withdrawn. */
    const ask = (request: Durable.Pending): Effect.Effect<boolean, { message: string }, Durable.Store> =>
      Effect.gen(function* () {
        const decisions: Effect.Effect<ReadonlyArray<Approver.Decision>> =
          request._tag === "External"
            ? Effect.succeed([
                { _tag: "Deny", reason: "This tool runs elsewhere, and a chat cannot give its result." } as const
              ])
            : always.has(request.toolName) && !request.mandatory
              ? Effect.succeed([{ _tag: "Approve" } as const])
              : Effect.orDie(approver.decide([{ ...request, input: request.arguments }]))
        const answered = Effect.repeat(Effect.delay(Durable.pending, 500), {
          while: (all) => all.some((each) => each.runId === request.runId && each.id === request.id)
        })
        const [decision] = yield* Effect.raceFirst(decisions, Effect.as(answered, []))
        if (decision?._tag === "Later") return false
        if (decision?._tag === "Approve" && decision.always === true) always.add(request.toolName)
        if (decision !== undefined)
          yield* Effect.catchTag(Durable.answer(request, decision), "AnswerRefused", ({ message }) =>
            Effect.logWarning(message)
          )
        return true
      })

    const follow = (id: string): Turn =>
      Effect.gen(function* () {
        for (;;) {
          const { pending, status } = yield* Durable.untilIdle(id)
          if (status !== "Paused") return yield* Durable.await(job, id)
          if (pending[0] !== undefined && !(yield* ask(pending[0]))) return undefined
        }
      }).pipe(Effect.provide(opened))

    const stop = Effect.suspend(() =>
      runId === undefined ? Effect.void : Effect.zipRight(Durable.cancel(runId), Durable.untilIdle(runId))
    )
    const next: Turns["next"] = (prompt) =>
      Effect.gen(function* () {
        const before = runId === undefined ? undefined : yield* Durable.status(runId)
        if (before?.status === "Blocked")
          return yield* Effect.fail({ message: `${before.reason} (toolcall runs cancel ${before.runId})` })
        const id = `${job.name}.${String(Number(runId?.split(".").at(-1) ?? 0) + 1).padStart(4, "0")}`
        yield* Effect.uninterruptible(
          Effect.tap(Durable.start(job, id, { messages: before?.messages, prompt }), () => void (runId = id))
        )
        return yield* follow(id)
      }).pipe(Effect.provide(opened))
    const open = last !== undefined && openStatuses.includes(last.status)
    return {
      next,
      unfinished: open ? follow(last.runId) : undefined,
      stop: Effect.ignoreLogged(Effect.provide(stop, opened))
    }
  })
