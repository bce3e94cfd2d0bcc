/** The loop: ask the model, run its calls, and go on until it answers. With a record, finished steps are replayed. */
import * as Effect from "effect/Effect"
import { count, guarded, quote } from "../../internal/base/index.ts"
import type { Outcome, Pending } from "../../internal/contract/index.ts"
import type { AnySchema } from "../../internal/contract/Tool.ts"
import type { Toolkit } from "../../internal/contract/Toolkit.ts"
import { interruptedText, requestKey, Session, type Settings, settingsOf } from "../../internal/pipeline/index.ts"
import { runShielded } from "../../internal/routes/index.ts"
import { lookUp } from "../../internal/tools/index.ts"
import { Model } from "../../model/Model.ts"
import { ModelBadRequest, ModelContentFiltered } from "../../model/ModelError.ts"
import { addUsage, fromOutcome, fromReply, mend, noUsage, unanswered } from "../../wire/internal/index.ts"
import type { Message } from "../../wire/Message.ts"
import type { Usage } from "../../wire/Reply.ts"
import type { Done, Event, Options, Paused } from "../Agent.ts"
import {
  HookFailed,
  ModelFailed,
  RepeatedFailure,
  RunStopped,
  StepLimitExceeded,
  TokenLimitExceeded,
  ToolCallMissing,
  type Transcript
} from "../failures.ts"
import { JournalError } from "../Journal.ts"
import { finalAnswer, Offer } from "./offer.ts"
import type { LoopRecord } from "./record.ts"
import { isNamed, Repeats } from "./verdicts.ts"

export type LoopOptions = Options<Toolkit, AnySchema | undefined, string, unknown>
export type Ended = Done<unknown> | Paused

/** All that the model and the hook decided in one step. It is stored, so neither is asked again on a replay. */
export interface Turn {
  readonly reply: Model.Response
  readonly tools: ReadonlyArray<string>
  readonly toolChoice: Model.ToolChoice
}

export const stepKey = (step: number): string => `step/${step}`
/** What the loop itself told the model after a step. */
export const saidKey = (step: number): string => `said/${step}`

const warning = (left: number): string =>
  left === 1
    ? "This is your last step. Give your final answer now."
    : `You have ${left} steps left, this one included. Work towards your final answer.`

export class Loop {
  private readonly messages: Array<Message>
  private readonly kept: Array<Outcome> = []
  private usage: Usage = noUsage
  readonly offer: Offer
  /** Those of the latest step that had calls. */
  latest: ReadonlyArray<Outcome> = []
  private readonly repeats = new Repeats()
  private readonly settings: Settings
  private readonly maxSteps: number
  private readonly maxTotalTokens: number
  private emit: ((event: Event) => void) | undefined
  /** The model answered in text though it has a schema to fill. */
  private owesAnswer = false
  /** The provider has accepted a reply, so the first step's tool choice has been met. */
  private begun = false

  constructor(
    private readonly options: LoopOptions,
    messages: ReadonlyArray<Message>
  ) {
    this.messages = mend(messages)
    this.offer = new Offer(options)
    this.settings = settingsOf(options.batch)
    this.maxSteps = count("maxSteps", options.maxSteps ?? 40)
    this.maxTotalTokens = count("maxTotalTokens", options.maxTotalTokens ?? Infinity)
  }

  get transcript(): Transcript {
    return { messages: [...this.messages], outcomes: [...this.kept], usage: this.usage }
  }

  run(record?: LoopRecord): Effect.Effect<Ended, unknown, Model> {
    const { onEvent, onExit } = this.options
    return Effect.gen(this, function* () {
      const runtime = yield* Effect.runtime<never>()
      this.emit = onEvent && guarded(runtime, onEvent)
      for (let step = 1; step <= this.maxSteps; step++) {
        const { inputTokens, outputTokens } = this.usage
        if (inputTokens + outputTokens >= this.maxTotalTokens)
          return yield* new TokenLimitExceeded({ ...this.transcript, maxTotalTokens: this.maxTotalTokens })
        const stored = record?.get(stepKey(step)) as Turn | undefined // Written below, under the run's format version.
        const turn = stored ?? (yield* this.ask(step))
        // From here to the results, an interrupt stops the calls but not the bookkeeping.
        const ended = yield* Effect.uninterruptibleMask((restore) => this.act(step, turn, record, restore))
        if (ended !== undefined) return ended
      }
      return yield* new StepLimitExceeded({ ...this.transcript, maxSteps: this.maxSteps })
    }).pipe(Effect.ensuring(Effect.suspend(() => onExit?.(this.transcript) ?? Effect.void)))
  }

  private choiceFor(step: number): Model.ToolChoice {
    const { output, toolChoice = "auto" } = this.options
    if (!this.begun && toolChoice !== "auto" && toolChoice !== "none") return toolChoice
    if (output !== undefined && (this.owesAnswer || step === this.maxSteps || toolChoice === "none"))
      return { name: finalAnswer }
    return toolChoice === "none" ? "none" : "auto"
  }

  private ask(step: number): Effect.Effect<Turn, unknown, Model> {
    return Effect.gen(this, function* () {
      const { beforeStep, system } = this.options
      const hook = beforeStep?.({ ...this.transcript, step }) ?? Effect.void
      const changes = (yield* Effect.mapError(hook, (error) => new HookFailed({ ...this.transcript, error }))) ?? {}
      const toolChoice = changes.toolChoice ?? this.choiceFor(step)
      const tools = this.offer.names(
        this.messages,
        (changes.toolChoice ?? this.options.toolChoice) === "none" ? [] : changes.tools
      )
      if (typeof toolChoice === "object" && !tools.includes(toolChoice.name)) {
        throw new TypeError(`The tool choice names ${quote(toolChoice.name)}, which step ${step} does not offer.`)
      }
      const left = this.maxSteps - step + 1
      const messages: Array<Message> = [
        ...(system === undefined ? [] : [{ role: "system", content: system } as const]),
        ...(changes.messages === undefined ? this.messages : mend(changes.messages)),
        ...(left <= 3 && (step > 1 || left === 1) ? [{ role: "user", content: warning(left) } as const] : [])
      ]
      const { emit } = this
      emit?.({ _tag: "Step", step })
      const request = {
        messages,
        toolkit: this.offer.toolkit(tools),
        toolChoice,
        onDelta: emit && ((delta: Model.Delta) => emit({ ...delta, step }))
      }
      const reply = yield* Effect.mapError(
        (yield* Model).generate(request),
        (error) => new ModelFailed({ ...this.transcript, error })
      )
      if (reply.finishReason !== "content_filter") return { reply, tools, toolChoice }
      this.usage = addUsage(this.usage, reply.usage)
      const error = new ModelContentFiltered({
        message: `The reply was withheld for its content. ${reply.text}`.trim()
      })
      return yield* new ModelFailed({ ...this.transcript, error })
    })
  }

  /** Adds a turn and its results to the conversation. Gives the end of the run, if it has come. */
  private act(
    step: number,
    turn: Turn,
    record: LoopRecord | undefined,
    restore: <A>(effect: Effect.Effect<A>) => Effect.Effect<A>
  ): Effect.Effect<Ended | undefined, unknown> {
    return Effect.gen(this, function* () {
      const { reply, toolChoice } = turn
      const healthy = Effect.suspend(() =>
        record?.fault === undefined ? Effect.void : new JournalError({ ...this.transcript, ...record.fault })
      )
      yield* record?.put(stepKey(step), turn) ?? Effect.void
      yield* healthy
      this.usage = addUsage(this.usage, reply.usage)
      this.messages.push(fromReply(reply))
      const say = (content: string): Effect.Effect<undefined> => {
        this.messages.push({ role: "user", content })
        return Effect.as(record?.put(saidKey(step), content) ?? Effect.void, undefined)
      }
      const done = (output: unknown): Done<unknown> => ({
        _tag: "Done",
        text: reply.text,
        output,
        finishReason: reply.finishReason,
        ...this.transcript
      })
      if (reply.rejected !== undefined) {
        yield* say(`Error: your tool call was rejected, so nothing ran. ${reply.rejected}`)
        if (!this.repeats.countRejection(reply.text + reply.rejected)) return undefined
        const error = new ModelBadRequest({
          message: `The provider rejected the same call three times: ${reply.rejected}`
        })
        return yield* new ModelFailed({ ...this.transcript, error })
      }
      this.begun = true

      const toolkit = this.offer.toolkit(toolChoice === "none" ? [] : turn.tools)
      const wanted = typeof toolChoice === "object" ? toolChoice.name : undefined
      const made = reply.calls.some(({ name }) => wanted === undefined || lookUp(toolkit, name)?.name === wanted)
      if (!made && (toolChoice === "required" || wanted !== undefined)) {
        for (const call of reply.calls) this.messages.push(unanswered(call, interruptedText(false)))
        return yield* new ToolCallMissing({ ...this.transcript, toolName: wanted })
      }
      if (!made) {
        if (reply.finishReason === "pause") return undefined
        this.owesAnswer = this.options.output !== undefined
        return this.owesAnswer ? yield* say(`Now give your answer by calling ${finalAnswer}.`) : done(undefined)
      }

      const { emit } = this
      const session = new Session(this.settings, {
        listener: emit && ((event) => emit({ _tag: "Tool", step, event })),
        record,
        key: String(step)
      })
      if (record !== undefined) record.onFault = () => session.stop()
      const keep = Effect.sync(() => {
        for (const outcome of session.outcomes) {
          const hint =
            outcome._tag === "Failure" && outcome.error._tag === "ToolNotFound" ? this.offer.hint(outcome.toolName) : ""
          this.messages.push(fromOutcome(hint === "" ? outcome : { ...outcome, text: outcome.text + hint }))
          if (!this.offer.isOwn(outcome)) this.kept.push(outcome)
        }
      })
      const outcomes = yield* Effect.ensuring(runShielded(session, toolkit, reply.calls, restore), keep)
      yield* healthy

      this.latest = outcomes
      const errors = outcomes.flatMap((outcome) =>
        outcome._tag === "Failure" && isNamed(outcome.error, this.options.stopOn ?? []) ? [outcome.error] : []
      )
      if (errors[0] !== undefined) return yield* new RunStopped({ ...this.transcript, error: errors[0], errors })
      if (record !== undefined && session.paused !== undefined)
        return yield* Effect.zipLeft(this.pause(record, session.paused), healthy)
      if (this.offer.answer !== undefined) return done(this.offer.answer.value)
      const repeated = this.repeats.count(reply.calls, outcomes)
      return repeated === undefined ? undefined : yield* new RepeatedFailure({ ...this.transcript, error: repeated })
    })
  }

  private pause(record: LoopRecord, pending: ReadonlyArray<Pending>): Effect.Effect<Paused> {
    const stored = Effect.forEach(pending, (request) => record.put(requestKey(request), request), { discard: true })
    return Effect.as(stored, { _tag: "Paused", runId: record.runId, pending, ...this.transcript })
  }
}
