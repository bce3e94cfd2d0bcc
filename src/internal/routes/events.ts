/** A batch's events, kept for any number of readers. Writing never waits, and memory is bounded for each call. */
import * as Chunk from "effect/Chunk"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Stream from "effect/Stream"
import type { Event } from "../contract/Batch.ts"

const maxUpdatesPerCall = 256

interface Entry<O> {
  readonly serial: number
  /** Cleared when newer updates of the same call push it out. */
  event: Event<O> | undefined
}

export class EventLog<O> {
  private entries: Array<Entry<O>> = []
  private readonly updates = new Map<number, Array<Entry<O>>>()
  private readonly readers = new Set<() => void>()
  private written = 0
  private cleared = 0
  private closed = false

  readonly write = (event: Event<O>): void => {
    const entry: Entry<O> = { serial: this.written++, event }
    this.entries.push(entry)
    if (event._tag === "Progress" || event._tag === "Retrying") this.bound(event.index, entry)
    this.wake()
  }

  close(): void {
    this.closed = true
    this.wake()
  }

  get stream(): Stream.Stream<Event<O>> {
    return Stream.unfoldChunkEffect(0, (from) =>
      Effect.map(this.beyond(from), () =>
        this.closed && this.written === from ? Option.none() : Option.some([this.since(from), this.written] as const)
      )
    )
  }

  /** Waits until there is an event from `serial` on, or none will come. */
  private beyond(serial: number): Effect.Effect<void> {
    return Effect.async((resume) => {
      const reader = (): void => resume(Effect.void)
      if (this.closed || this.written > serial) reader()
      else this.readers.add(reader)
      return Effect.sync(() => this.readers.delete(reader))
    })
  }

  private bound(index: number, entry: Entry<O>): void {
    const updates = this.updates.get(index) ?? []
    this.updates.set(index, updates)
    updates.push(entry)
    const oldest = updates.length > maxUpdatesPerCall ? updates.shift() : undefined
    if (oldest === undefined) return
    oldest.event = undefined
    this.cleared += 1
    if (this.cleared * 2 < this.entries.length) return
    this.entries = this.entries.filter(({ event }) => event !== undefined)
    this.cleared = 0
  }

  private since(serial: number): Chunk.Chunk<Event<O>> {
    const start = this.entries.findLastIndex((entry) => entry.serial < serial) + 1
    return Chunk.unsafeFromArray(this.entries.slice(start).flatMap(({ event }) => event ?? []))
  }

  private wake(): void {
    for (const reader of this.readers) reader()
    this.readers.clear()
  }
}
