/**
 * All that a script observed before it paused: its seed, its calls, and the order and times of their answers. A script
 * is deterministic given those, so replaying them brings a new VM to the same point.
 */
import * as Effect from "effect/Effect"
import type { CallState } from "../../internal/call.ts"
import { randomId } from "../../internal/names.ts"
import type { Answer } from "../protocol.ts"

interface Stored {
  readonly start: { readonly seed: string; readonly now: number }
  readonly calls: Array<readonly [name: string, json: string | null]>
  readonly answers: Array<readonly [id: number, now: number]>
}

const load = (outer: CallState | undefined): Stored | undefined => {
  const record = outer?.session.record
  for (let epoch = (record?.epoch ?? 0) - 1; epoch >= 0; epoch--) {
    const stored = record?.get(`script/${outer?.key}/${epoch}`)
    if (stored !== undefined) return stored as Stored // Written by `save`, under the run's format version.
  }
  return undefined
}

export class Tape {
  readonly start: Stored["start"]
  private readonly before: Stored
  private readonly now: Stored
  private readonly held = new Map<number, Answer>()
  private closed = false

  constructor(
    private readonly outer: CallState | undefined,
    now: number,
    private readonly send: (answer: Answer) => void
  ) {
    this.before = load(outer) ?? { start: { seed: randomId(16), now }, calls: [], answers: [] }
    this.start = this.before.start
    this.now = { start: this.start, calls: [], answers: [] }
  }

  /** False if the script made another call here last time. */
  call(name: string, json: string | undefined): boolean {
    const expected = this.before.calls[this.now.calls.length]
    this.now.calls.push([name, this.outer?.session.record === undefined ? null : (json ?? null)])
    return (
      expected === undefined ||
      this.require(expected[0] === name && expected[1] === (json ?? null), "made a different call")
    )
  }

  /** Holds an answer back until those that came before it last time have been given again. */
  answer(answer: Answer): void {
    if (this.closed) return
    for (this.held.set(answer.id, answer); this.held.size > 0;) {
      const [id, then] = this.before.answers[this.now.answers.length] ?? [this.held.keys().next().value!]
      const next = this.held.get(id)
      if (next === undefined) return
      this.held.delete(id)
      this.now.answers.push([id, then ?? next.now])
      this.send({ ...next, now: then ?? next.now })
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

  save(): Effect.Effect<void> {
    const record = this.outer?.session.record
    return record?.put(`script/${this.outer?.key}/${record.epoch}`, this.now) ?? Effect.void
  }

  private require(holds: boolean, what: string): boolean {
    if (!holds) this.outer?.session.record?.diverge(`On replay, a script ${what}.`)
    return holds
  }
}
