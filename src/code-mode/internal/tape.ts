/**
 * All that a script has observed: its seed, its calls, and the order and times of their answers. A script
 * is deterministic given those, so replaying them brings a new VM to the same point.
 */
import * as Effect from "effect/Effect"
import { randomId } from "../../internal/base/index.ts"
import type { TapeJournal, TapePart } from "../../internal/call/index.ts"
import type { Answer } from "../protocol.ts"

type Calls = TapePart["calls"]
type Answers = TapePart["answers"]

export class Tape {
  readonly start: TapePart["start"]
  /** What the script observed before its run paused. */
  private readonly before: { readonly calls: Calls; readonly answers: Answers }
  private readonly now: { readonly calls: Array<Calls[number]>; readonly answers: Array<Answers[number]> } = {
    calls: [],
    answers: []
  }
  private readonly held = new Map<number, Answer>()
  /** A tape is stored in parts, each with what is new since the one before. */
  private saved: { readonly parts: number; readonly calls: number; readonly answers: number }
  private closed = false

  /** Without a `journal`, nothing is stored. */
  constructor(
    private readonly journal: TapeJournal | undefined,
    now: number,
    private readonly send: (answer: Answer) => void
  ) {
    const parts = journal?.read() ?? []
    this.start = parts[0]?.start ?? { seed: randomId(16), now }
    this.before = { calls: parts.flatMap(({ calls }) => calls), answers: parts.flatMap(({ answers }) => answers) }
    this.saved = { parts: parts.length, calls: this.before.calls.length, answers: this.before.answers.length }
  }

  /** False if the script made another call here last time. */
  call(name: string, json: string | undefined): boolean {
    const expected = this.before.calls[this.now.calls.length]
    this.now.calls.push([name, this.journal === undefined ? null : (json ?? null)])
    return (
      expected === undefined ||
      this.require(expected[0] === name && expected[1] === (json ?? null), "made a different call")
    )
  }

  /** Holds an answer back until those that came before it last time have been given again. */
  answer(answer: Answer): void {
    if (this.closed) return
    this.held.set(answer.id, answer)
    for (let next = this.nextAnswer(); next !== undefined; next = this.nextAnswer()) {
      this.held.delete(next.id)
      this.now.answers.push([next.id, next.now])
      this.send(next)
    }
  }

  /** False if an idle script has yet to make the call whose answer is next. */
  canGoOn(): boolean {
    const [id] = this.before.answers[this.now.answers.length] ?? []
    return id === undefined || this.require(id < this.now.calls.length, "left out a call")
  }

  canEnd(): boolean {
    return this.require(this.now.calls.length >= this.before.calls.length, "ended early")
  }

  close(): void {
    this.closed = true
  }

  /** Stores what is new. The effect must be run. */
  save(): Effect.Effect<void> {
    const { journal, now, saved, start } = this
    if (journal === undefined) return Effect.void
    const calls = now.calls.slice(saved.calls)
    const answers = now.answers.slice(saved.answers)
    if (calls.length + answers.length === 0) return Effect.void
    this.saved = { parts: saved.parts + 1, calls: saved.calls + calls.length, answers: saved.answers + answers.length }
    return journal.append(saved.parts, { start, calls, answers })
  }

  /** In a replay, the answer that came next last time, with its time then. Afterwards, the one that was held longest. */
  private nextAnswer(): Answer | undefined {
    const replayed = this.before.answers[this.now.answers.length]
    if (replayed === undefined) return this.held.values().next().value
    const [id, now] = replayed
    const answer = this.held.get(id)
    return answer && { ...answer, now }
  }

  private require(holds: boolean, what: string): boolean {
    if (!holds) this.journal?.diverge(`On replay, a script ${what}.`)
    return holds
  }
}
