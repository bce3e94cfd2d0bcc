/** The loop: ask the model, run its calls, and go on until it answers. With a journal, finished steps are replayed. */
import * as Effect from "effect/Effect"
import { count, guarded, quote } from "../../internal/base/index.ts"
import type { Outcome } from "../../internal/contract/index.ts"
import type { Toolkit } from "../../internal/contract/Toolkit.ts"
import { type Settings, settingsOf } from "../../internal/pipeline/index.ts"
import { type FinishedBatch, launchBatch } from "../../internal/routes/index.ts"
import { lookUp } from "../../internal/tools/index.ts"
import { Model } from "../../model/Model.ts"
import { ModelBadRequest, ModelContentFiltered } from "../../model/ModelError.ts"
import { addUsage, mend, noUsage } from "../../wire/internal/index.ts"
import type { Message } from "../../wire/Message.ts"
import type { Usage } from "../../wire/Reply.ts"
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
import type { Done, Event, Paused } from "../types.ts"
import { finalAnswer, Offer } from "./offer.ts"
import { messagesOf, type Step } from "./step-messages.ts"
import type { LoopOptions, RunJournal, Turn } from "./inputs.ts"
import { isNamed, Repeats } from "./verdicts.ts"

export type Ended = Done<unknown> | Paused

type Restore = <A>(effect: Effect.Effect<A>) => Effect.Effect<A>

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

  run(journal?: RunJournal): Effect.Effect<Ended, unknown, unknown> {
    const { onEvent, onExit } = this.options
    return Effect.gen(this, function* () {
      const runtime = yield* Effect.runtime<never>()
      this.emit = onEvent && guarded(runtime, onEvent)
      for (let step = 1; step <= this.maxSteps; step++) {
        const { inputTokens, outputTokens } = this.usage
        if (inputTokens + outputTokens >= this.maxTotalTokens)
          return yield* new TokenLimitExceeded({ ...this.transcript, maxTotalTokens: this.maxTotalTokens })
        const turn = journal?.recallTurn(step) ?? (yield* this.ask(step))
        // From here to the results, an interrupt stops the calls but not the bookkeeping.
        const ended = yield* Effect.uninterruptibleMask((restore) => this.act(step, turn, journal, restore))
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

  private ask(step: number): Effect.Effect<Turn, unknown, unknown> {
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
    journal: RunJournal | undefined,
    restore: Restore
  ): Effect.Effect<Ended | undefined, unknown> {
    return Effect.gen(this, function* () {
      const { reply, toolChoice } = turn
      yield* journal?.rememberTurn(step, turn) ?? Effect.void
      yield* this.check(journal)
      this.usage = addUsage(this.usage, reply.usage)
      const say = (said: string): Effect.Effect<undefined> => {
        this.add({ reply, said })
        return Effect.as(journal?.rememberSaid(step, said) ?? Effect.void, undefined)
      }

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
      if (reply.calls.some(({ name }) => wanted === undefined || lookUp(toolkit, name)?.name === wanted)) {
        const finished = yield* this.runCalls(step, reply, toolkit, journal, restore)
        return yield* this.judge(reply, finished, journal)
      }
      if (toolChoice === "required" || wanted !== undefined) {
        this.add({ reply })
        return yield* new ToolCallMissing({ ...this.transcript, toolName: wanted })
      }
      if (reply.finishReason !== "pause" && this.options.output !== undefined) {
        this.owesAnswer = true
        return yield* say(`Now give your answer by calling ${finalAnswer}.`)
      }
      this.add({ reply })
      return reply.finishReason === "pause" ? undefined : this.done(reply, undefined)
    })
  }

  /** However the batch ends, also by an interrupt, the conversation gets the reply with a result for each call. */
  private runCalls(
    step: number,
    reply: Model.Response,
    toolkit: Toolkit,
    journal: RunJournal | undefined,
    restore: Restore
  ): Effect.Effect<FinishedBatch> {
    const { emit, offer, settings } = this
    const launched = launchBatch(toolkit, reply.calls, {
      settings,
      journal: journal?.callsOf(step),
      onEvent: emit && ((event) => emit({ _tag: "Tool", step, event })),
      hint: (name) => offer.hint(name)
    })
    const keep = ({ outcomes }: FinishedBatch): void => {
      this.add({ reply, results: outcomes })
      for (const outcome of outcomes) if (!offer.isOwn(outcome)) this.kept.push(outcome)
    }
    return Effect.flatMap(launched, (batch) =>
      restore(batch.await).pipe(
        Effect.ensuring(Effect.map(batch.interrupt, keep)),
        Effect.onInterrupt(() => batch.cleanup)
      )
    )
  }

  /** Gives the end of the run, if a step's outcomes bring it. */
  private judge(
    reply: Model.Response,
    { outcomes, pending }: FinishedBatch,
    journal: RunJournal | undefined
  ): Effect.Effect<Ended | undefined, unknown> {
    return Effect.gen(this, function* () {
      yield* this.check(journal)
      this.latest = outcomes
      const ofUsersTools = outcomes.filter((outcome) => !this.offer.isOwn(outcome))
      const errors = ofUsersTools.flatMap((outcome) =>
        outcome._tag === "Failure" && isNamed(outcome.error, this.options.stopOn ?? []) ? [outcome.error] : []
      )
      if (errors[0] !== undefined) return yield* new RunStopped({ ...this.transcript, error: errors[0], errors })
      if (journal !== undefined && pending.length > 0) {
        yield* journal.rememberPause(pending)
        yield* this.check(journal)
        return { _tag: "Paused", runId: journal.runId, pending, ...this.transcript }
      }
      if (this.offer.answer !== undefined) return this.done(reply, this.offer.answer.value)
      const repeated = this.repeats.count(reply.calls, outcomes)
      return repeated === undefined ? undefined : yield* new RepeatedFailure({ ...this.transcript, error: repeated })
    })
  }

  private check(journal: RunJournal | undefined): Effect.Effect<void, unknown> {
    return journal?.check(() => this.transcript) ?? Effect.void
  }

  private add(step: Step): void {
    for (const message of messagesOf(step)) this.messages.push(message)
  }

  private done({ finishReason, text }: Model.Response, output: unknown): Done<unknown> {
    return { _tag: "Done", text, output, finishReason, ...this.transcript }
  }
}
