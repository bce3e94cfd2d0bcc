/** `toolcall chat`. */
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Redacted from "effect/Redacted"
import { type Agent, OpenAiCompatible } from "../../agent/index.ts"
import { isFault, oneLine, printable } from "../../internal/base/index.ts"
import type { Approver } from "../../internal/contract/index.ts"
import { askOn } from "../../terminal/internal/ask.ts"
import { Lines } from "../../terminal/internal/lines.ts"
import { inMemory, inStore, type Turn } from "./chat-turns.ts"
import { type Command, CommandError, countFlag, exitCodes, parseFlags, secretFlag } from "../shell/command.ts"
import { buildServices, loadTools, toolFlags, toolsHelp } from "../toolkit/load-tools.ts"
import { permissionsFlag, presetNames } from "../toolkit/permissions.ts"
import { runCommand } from "../shell/runtime.ts"
import { storeHelp } from "./store.ts"
import { paint, printResult, reserveStdout } from "../shell/terminal.ts"

const help = `Usage: toolcall chat --tools <module> --base-url <url> --model <name> [options]

Talks to a model that can call the toolkit, over Chat Completions. Each line is one turn.
Ctrl-C stops the turn and keeps the conversation. At the prompt, Ctrl-C or Ctrl-D leaves.

Options:
${toolsHelp}
  --base-url <url>        Such as http://localhost:11434/v1
  --model                 <name>
  --api-key-env <name>    The variable that holds the key. Default: TOOLCALL_API_KEY.
  --system <text>         Instructions for the model.
  --permissions <preset>  ${presetNames.join(", ")}. Default: ask, for any tool that is not read-only.
  --max-steps <n>         For each turn. Default: 40.
${storeHelp}
                          The conversation is kept there, and goes on after a crash or a restart.
  --conversation <name>   Which one in the store. Default: main.

Exit codes:
  0    the input ended
  2    the options or the module could not be used
  3    the last turn failed
  130  left with Ctrl-C (143 for SIGTERM)
`

const note = (style: "dim" | "red", text: string): void =>
  void process.stderr.write(`${paint(style, oneLine(text, 600))}\n`)

/** Prints events. A surrogate pair can be split between two deltas, so the first half waits for the second. */
const printer = (): { readonly show: (event: Agent.Event) => void; readonly endLine: () => void } => {
  let open: { readonly tag: string; readonly write: (text: string) => void } | undefined
  let half = ""
  const endLine = (): void => (open?.write("\n"), (open = undefined))
  const show = (event: Agent.Event): void => {
    if (event._tag !== open?.tag) endLine()
    if (event._tag === "Text" || event._tag === "Reasoning") {
      open ??= {
        tag: event._tag,
        write: event._tag === "Text" ? printResult : (text) => void process.stderr.write(paint("dim", text))
      }
      const text = half + event.delta
      half = /[\uD800-\uDBFF]$/.exec(text)?.[0] ?? ""
      open.write(text.slice(0, text.length - half.length).replace(/[^\n\t]+/g, printable))
    }
    if (event._tag === "Restarted") note("dim", "(trying again)")
    if (event._tag !== "Tool") return
    if (event.event._tag === "Started") note("dim", `→ ${event.event.toolName}`)
    if (event.event._tag === "Ended")
      note(
        event.event.outcome._tag === "Success" ? "dim" : "red",
        `← ${event.event.toolName}: ${event.event.outcome.text}`
      )
  }
  return { show, endLine }
}

export const chat: Command = async (args) => {
  const { positionals, values: flags } = parseFlags("chat", args, {
    ...toolFlags,
    "base-url": { type: "string" },
    model: { type: "string" },
    "api-key-env": { type: "string" },
    system: { type: "string" },
    permissions: { type: "string" },
    "max-steps": { type: "string" },
    store: { type: "string" },
    conversation: { type: "string" },
    help: { type: "boolean", short: "h" }
  })
  if (flags.help === true) return (printResult(help), exitCodes.ok)
  const { "api-key-env": keyName, "base-url": baseUrl, model, system } = flags
  if (baseUrl === undefined || model === undefined || positionals.length > 0) {
    throw new CommandError(
      "usage",
      "Give --base-url and --model, and type or pipe the prompts.\nSee: toolcall chat --help"
    )
  }
  const key = secretFlag("api-key-env", keyName, "TOOLCALL_API_KEY")
  const policy = permissionsFlag(flags.permissions, "ask")
  const maxSteps = countFlag("max-steps", flags["max-steps"])
  const { conversation = "main", store } = flags
  if (store === undefined && flags.conversation !== undefined)
    throw new CommandError("usage", "--conversation needs --store.")
  reserveStdout()
  const tools = await loadTools(flags)
  const toolkit = policy(tools.toolkit)
  let stopTurn: (() => void) | undefined

  const converse = Effect.gen(function* () {
    const services = yield* buildServices(tools)
    const lines = yield* Lines.open(process.stdin, process.stderr)
    const { endLine, show } = printer()
    const { decide } = askOn(lines, store === undefined ? undefined : { _tag: "Later" })
    // While a question is open, other calls' lines wait, or they would land in the middle of the answer.
    let held: Array<Agent.Event> | undefined
    const onEvent = (event: Agent.Event): void => void (held?.push(event) ?? show(event))
    const approver: Approver["Type"] = {
      decide: (requests) =>
        Effect.suspend(() => (endLine(), (held ??= []), decide(requests))).pipe(
          Effect.ensuring(Effect.sync(() => (held?.forEach(show), (held = undefined))))
        )
    }
    const options = { toolkit, system, maxSteps, onEvent }
    const turns = yield* Effect.provide(
      store === undefined ? inMemory(options, approver) : inStore(options, approver, store, conversation),
      services
    )
    let code: number = exitCodes.ok
    /** Gives false if the turn is left waiting. */
    const take = (turn: Turn): Effect.Effect<boolean> =>
      Effect.gen(function* () {
        const fiber = yield* Effect.fork(Effect.either(turn))
        stopTurn = () => fiber.unsafeInterruptAsFork(fiber.id())
        const exit = yield* Fiber.await(fiber)
        stopTurn = undefined
        endLine()
        if (exit._tag === "Failure") {
          if (isFault(exit.cause)) return yield* Effect.failCause(exit.cause)
          yield* turns.stop
          return (note("red", "Stopped. The conversation is kept."), true)
        }
        code = exit.value._tag === "Left" ? exitCodes.failed : exitCodes.ok
        if (exit.value._tag === "Left") return (note("red", exit.value.left.message), true)
        const done = exit.value.right
        if (done === undefined)
          note("dim", "The turn waits for an answer. Run this command again, or see toolcall runs.")
        if (done?.finishReason === "length") note("red", "The reply was cut off at the model's output limit.")
        return done !== undefined
      })
    let goesOn = turns.unfinished === undefined || (yield* take(turns.unfinished))
    for (let prompt; goesOn && (prompt = yield* lines.read("> ")) !== undefined;) {
      if (prompt.trim() !== "") goesOn = yield* take(turns.next(prompt))
    }
    return code
  }).pipe(
    Effect.provide(
      OpenAiCompatible.layer({ baseUrl, model, apiKey: key === undefined ? undefined : Redacted.make(key) })
    )
  )

  return runCommand(
    (stopped) => Effect.raceFirst(converse, stopped),
    () => (stopTurn === undefined ? false : (stopTurn(), (stopTurn = undefined), true))
  )
}
