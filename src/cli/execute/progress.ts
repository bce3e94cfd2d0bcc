/** Live lines for the calls that are running. */
import * as Effect from "effect/Effect"
import * as Schedule from "effect/Schedule"
import * as Stream from "effect/Stream"
import { messageOf, oneLine } from "../../internal/base/index.ts"
import type { Event } from "../../internal/contract/Batch.ts"
import { columns, paint, showStatus } from "../shell/index.ts"
import { wrap } from "./wrap.ts"

const maxLines = 8
const spinner = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"

/** Ends when `events` does, and leaves nothing on the screen. */
export const showProgress = (events: Stream.Stream<Event>, total: number): Effect.Effect<void> => {
  const running = new Map<number, { readonly name: string; readonly since: number; note: string }>()
  let ended = 0
  let frame = 0
  const track = (event: Event): void => {
    const call = running.get(event.index)
    if (event._tag === "Started") running.set(event.index, { name: event.toolName, since: Date.now(), note: "" })
    if (event._tag === "Progress" && call !== undefined) call.note = messageOf(event.update)
    if (event._tag === "Retrying" && call !== undefined) call.note = `attempt ${event.attempt}`
    if (event._tag === "Ended") {
      running.delete(event.index)
      ended++
    }
  }
  const draw = (): void => {
    const mark = spinner.charAt(frame++ % spinner.length)
    const lines = [...running.values()].slice(0, maxLines).map(({ name, note, since }) => {
      const text = `${mark} ${oneLine(name, 64)} ${((Date.now() - since) / 1000).toFixed(1)}s ${oneLine(note, 200)}`
      return wrap(text, columns() - 1)[0] ?? ""
    })
    showStatus([...lines, paint("dim", `${ended} of ${total} calls ended`)])
  }
  return Stream.runForEach(events, (event) => Effect.sync(() => track(event))).pipe(
    Effect.raceFirst(Effect.repeat(Effect.sync(draw), Schedule.spaced("100 millis"))),
    Effect.ensuring(Effect.sync(() => showStatus([]))),
    Effect.asVoid
  )
}
