/**
 * Stage 5: decides when each call of a batch may run. A call only ever waits for earlier calls or for a slot, and it
 * takes a slot last, so the queue cannot deadlock and a waiting call holds nothing up.
 */
import { Heap } from "../base/index.ts"

export interface Place {
  readonly index: number
  readonly exclusive: boolean
  /** Unknown until the call's input is decoded. */
  keys: ReadonlyArray<string> | undefined
  /** What still stands in its way: the barrier, its admission, its own readiness, and one for each key. */
  blockers: number
  state: "waiting" | "running" | "left"
  onTurn: (() => void) | undefined
}

interface Line {
  readonly places: Array<Place>
  head: number
}

export class CallQueue {
  private readonly places = new Map<number, Place>()
  private readonly lines = new Map<string, Line>()
  private readonly ready = new Heap<Place>()
  private count = 0
  private running = 0
  /** The first place that has not been left. */
  private oldest = 0
  /** The first place that an exclusive call holds back, or that is itself exclusive and still waits. */
  private barrier = 0
  /** The first place that has not joined the lines of its keys. */
  private admitted = 0

  constructor(private readonly concurrency: number) {}

  /** Takes the next place in call order. */
  enter(options: { readonly exclusive: boolean; readonly locks: boolean }): Place {
    // A call without locks need not wait for earlier inputs to decode, unless calls are to run strictly in order.
    const inOrder = options.locks || this.concurrency === 1
    const place: Place = {
      index: this.count++,
      exclusive: options.exclusive,
      keys: undefined,
      blockers: inOrder ? 3 : 2,
      state: "waiting",
      onTurn: undefined
    }
    if (!inOrder) place.keys = free
    this.places.set(place.index, place)
    this.advance()
    return place
  }

  /** Says which keys the call needs, so that later calls can line up behind it while it waits for approval. */
  declare(place: Place, keys: ReadonlyArray<string>): void {
    if (place.keys !== undefined) return
    place.keys = keys
    this.advance()
  }

  /** Says that the call wants to run. `onTurn` is called once it may. */
  request(place: Place, onTurn: () => void): void {
    place.onTurn = onTurn
    this.unblock(place)
    this.advance()
  }

  /** Frees the slot of a call that pauses. It keeps its place, so the calls behind it still wait. */
  suspend(place: Place): void {
    if (place.state !== "running") return
    place.state = "waiting"
    this.running--
    this.advance()
  }

  /** Gives up the place, whether or not the call ran. */
  leave(place: Place): void {
    if (place.state === "running") this.running--
    place.state = "left"
    this.places.delete(place.index)
    if (place.index < this.admitted) for (const key of place.keys ?? []) this.handOver(key, place)
    this.advance()
  }

  private unblock(place: Place): void {
    if (--place.blockers === 0) this.ready.push(place)
  }

  private handOver(key: string, from: Place): void {
    const line = this.lines.get(key)
    if (line?.places[line.head] !== from) return
    while (line.places[line.head]?.state === "left") line.head++
    const next = line.places[line.head]
    if (next === undefined) this.lines.delete(key)
    else this.unblock(next)
  }

  private admit(): void {
    for (; this.admitted < this.count; this.admitted++) {
      const place = this.places.get(this.admitted)
      if (place === undefined || place.keys === free) continue
      if (place.keys === undefined) return
      for (const key of place.keys) {
        const line = this.lines.get(key)
        if (line === undefined) this.lines.set(key, { places: [place], head: 0 })
        else {
          line.places.push(place)
          place.blockers++
        }
      }
      this.unblock(place)
    }
  }

  private liftBarrier(): void {
    while (this.oldest < this.count && !this.places.has(this.oldest)) this.oldest++
    for (; this.barrier < this.count; this.barrier++) {
      const place = this.places.get(this.barrier)
      const alone = this.places.get(this.oldest)?.exclusive === true && this.oldest < this.barrier
      if (alone || (place?.exclusive === true && place.index !== this.oldest)) return
      if (place !== undefined) this.unblock(place)
    }
  }

  private advance(): void {
    this.admit()
    this.liftBarrier()
    while (this.running < this.concurrency) {
      const place = this.ready.pop()
      if (place === undefined) return
      if (place.state === "left") continue
      place.state = "running"
      this.running++
      place.onTurn?.()
    }
  }
}

/** The keys of a call that skips admission. */
const free: ReadonlyArray<string> = []
