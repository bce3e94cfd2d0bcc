/**
 * All that a script has observed: its seed, its calls, and the order and times of their answers. A script
 * is deterministic given those, so replaying them brings a new VM to the same point.
 */
import * as Effect from "effect/Effect"
import { randomId } from "../../internal/base/index.ts"
import { type CallState, tapeKey } from "../../internal/pipeline/index.ts"
import type { Answer } from "../protocol.ts"

interface Stored {
  readonly start: { readonly seed: string; readonly now: number }
  readonly calls: Array<readonly [name: string, json: string | null]>
  readonly answers: Array<readonly [id: number, now: number]>
}

/** A tape is stored in parts, each with what is new since the one before. */
const load = (outer: CallState | undefined): Array<Stored> => {
  const parts: Array<Stored> = []
  for (let part; (part = outer?.session.record?.get(tapeKey(outer.key, parts.length))) !== undefined;) {
    parts.push(part as Stored) // Written by `save`, under the run's format version.
  }
  return parts
}

export class Tape {
  readonly start: Stored["start"]
  private readonly before: Stored
  private readonly now: Stored
  private readonly held = new Map<number, Answer>()
  private saved: { readonly parts: number; readonly calls: number; readonly answers: number }
  private closed = false

  constructor(
    private readonly outer: CallState | undefined,
    now: number,
    private readonly send: (answer: Answer) => void
  ) {
    const parts = load(outer)
    this.start = parts[0]?.start ?? { seed: randomId(16), now }
    this.before = {
      start: this.start,
      calls: parts.flatMap(({ calls }) => calls),
      answers: parts.flatMap(({ answers }) => answers)
    }
    this.saved = { parts: parts.length, calls: this.before.calls.length, answers: this.before.answers.length }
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
    const { now, outer, saved, start } = this
    const record = outer?.session.record
    if (record === undefined) return Effect.void
    const [calls, answers] = [now.calls.slice(saved.calls), now.answers.slice(saved.answers)]
    if (calls.length + answers.length === 0) return Effect.void
    this.saved = { parts: saved.parts + 1, calls: saved.calls + calls.length, answers: saved.answers + answers.length }
    return record.put(tapeKey(outer!.key, saved.parts), { start, calls, answers } satisfies Stored)
  }

  private require(holds: boolean, what: string): boolean {
    if (!holds) this.outer?.session.record?.diverge(`On replay, a script ${what}.`)
    return holds
  }
}
