// Joins the agent to the Run and Stop buttons.
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import { Agent, type Message, OpenAiCompatible } from "effect-toolcall/agent"
import { byId } from "./dom.ts"
import { makeLog } from "./log.ts"
import { openShop } from "./shop.ts"
import { pageTools } from "./tools.ts"

openShop()

const toolkit = pageTools(byId("shop", HTMLElement))
// There is no key here: whatever the page holds, its visitors can read. A real server adds the key and forwards.
const model = OpenAiCompatible.layer({ baseUrl: `${location.origin}/v1`, model: "scripted" })

const log = makeLog(byId("log", HTMLElement))
const prompt = byId("prompt", HTMLTextAreaElement)
const run = byId("run", HTMLButtonElement)
const stop = byId("stop", HTMLButtonElement)

let messages: ReadonlyArray<Message> = []
let running: Fiber.RuntimeFiber<unknown, unknown> | undefined

const showState = (state: "Running" | "Done" | "Stopped" | "Failed"): void => {
  const busy = state === "Running"
  const [from, to] = busy ? [run, stop] : [stop, prompt]
  // A button loses the focus when it is disabled, which would strand a keyboard user.
  const focused = document.activeElement === from
  run.disabled = busy
  stop.disabled = !busy
  if (focused) to.focus()
  byId("state", HTMLElement).textContent = state
}

byId("ask", HTMLFormElement).addEventListener("submit", (event) => {
  event.preventDefault()
  log.say("You", prompt.value)
  showState("Running")
  running = Agent.run({
    toolkit,
    system: "You operate a web page for the user. Read it before you act, and check the result afterwards.",
    messages,
    prompt: prompt.value,
    onEvent: log.show,
    // An interrupted Effect gives no value, so this is where the conversation is kept.
    onExit: (transcript) => Effect.sync(() => (messages = transcript.messages))
  }).pipe(Effect.provide(model), Effect.runFork)
  prompt.value = ""

  running.addObserver((exit) => {
    if (Exit.isSuccess(exit)) return showState("Done")
    prompt.value ||= "Carry on."
    if (Cause.isInterruptedOnly(exit.cause)) return showState("Stopped")
    log.say(
      "Error",
      Cause.prettyErrors(exit.cause)
        .map(({ message }) => message)
        .join("\n")
    )
    showState("Failed")
  })
})

stop.addEventListener("click", () => {
  if (running !== undefined) Effect.runFork(Fiber.interrupt(running))
})
