// The live log of a conversation.
import type { Batch } from "effect-toolcall"
import type { Agent } from "effect-toolcall/agent"
import { element } from "./dom.ts"

export interface Log {
  readonly say: (speaker: string, text: string) => void
  readonly show: (event: Agent.Event) => void
}

/** A log that appends to `root`. */
export const makeLog = (root: HTMLElement): Log => {
  let reply: HTMLElement | undefined
  const rows = new Map<number, HTMLElement>()

  const line = (speaker: string, text: string): HTMLElement =>
    root.appendChild(element("p", "", element("strong", "", speaker), " ", text))

  const showCall = (event: Batch.Event): void => {
    if (event._tag !== "Started" && event._tag !== "Ended") return
    const outcome = event._tag === "Ended" ? event.outcome : undefined
    const state = outcome?._tag ?? "Running"
    const summary = element("summary", "", element("strong", "", event.toolName), " ", state)
    const row = element("details", state, summary, element("samp", "", outcome?.text ?? ""))
    // A whole page would bury the rest.
    row.open = event.toolName !== "read_page" || state !== "Success"
    // A call that never ran ends without having started.
    const before = rows.get(event.index)
    if (before === undefined) root.append(row)
    else before.replaceWith(row)
    rows.set(event.index, row)
  }

  const scroll = (): void => root.scrollTo({ top: root.scrollHeight })

  return {
    say: (speaker, text) => {
      line(speaker, text)
      scroll()
    },
    show: (event) => {
      switch (event._tag) {
        case "Step":
          reply = undefined
          rows.clear()
          break
        case "Restarted":
          reply?.remove()
          reply = undefined
          break
        case "Text":
          reply ??= line("Model", "")
          reply.append(event.delta)
          break
        case "Tool":
          showCall(event.event)
          break
        case "Reasoning":
          break
      }
      scroll()
    }
  }
}
