/** `toolcall chat`. */
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Redacted from "effect/Redacted"
import { Agent, type Message, OpenAiCompatible } from "../agent/index.ts"
import { Approver } from "../Approver.ts"
import { isFault } from "../internal/supervise.ts"
import { oneLine, printable } from "../internal/text.ts"
import { askOn } from "../terminal/ask.ts"
import { Lines } from "../terminal/lines.ts"
import { type Command, CommandError, countFlag, exitCodes, parseFlags, secretFlag } from "./command.ts"
import { buildServices, loadTools, toolFlags, toolsHelp } from "./load-tools.ts"
import { permissionsFlag, presetNames } from "./permissions.ts"
import { runCommand } from "./runtime.ts"
import { paint, printResult, reserveStdout } from "./terminal.ts"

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
  reserveStdout()
  const tools = await loadTools(flags)
  const toolkit = policy(tools.toolkit)
  let stopTurn: (() => void) | undefined

  const converse = Effect.gen(function* () {
    const services = yield* buildServices(tools)
    const lines = yield* Lines.open(process.stdin, process.stderr)
    const { endLine, show } = printer()
    const { decide } = askOn(lines)
    // While a question is open, other calls' lines wait, or they would land in the middle of the answer.
    let held: Array<Agent.Event> | undefined
    const onEvent = (event: Agent.Event): void => void (held?.push(event) ?? show(event))
    const approver: Approver["Type"] = {
      decide: (requests) =>
        Effect.suspend(() => (endLine(), (held ??= []), decide(requests))).pipe(
          Effect.ensuring(Effect.sync(() => (held?.forEach(show), (held = undefined))))
        )
    }
    let messages: ReadonlyArray<Message> = []
    let code: number = exitCodes.ok
    for (let prompt; (prompt = yield* lines.read("> ")) !== undefined;) {
      if (prompt.trim() === "") continue
      const onExit = (transcript: { messages: typeof messages }): Effect.Effect<void> =>
        Effect.sync(() => ((messages = transcript.messages), endLine()))
      const turn = yield* Agent.run({ toolkit, messages, prompt, system, maxSteps, onEvent, onExit }).pipe(
        Effect.match({
          onSuccess: ({ finishReason }) => {
            if (finishReason === "length") note("red", "The reply was cut off at the model's output limit.")
            code = exitCodes.ok
          },
          onFailure: (error) => ((code = exitCodes.failed), note("red", error.message))
        }),
        Effect.onInterrupt(() => Effect.sync(() => note("red", "Stopped. The conversation is kept."))),
        Effect.provideService(Approver, approver),
        Effect.provide(services),
        Effect.fork
      )
      stopTurn = () => turn.unsafeInterruptAsFork(turn.id())
      const exit = yield* Fiber.await(turn)
      stopTurn = undefined
      if (exit._tag === "Failure" && isFault(exit.cause)) return yield* Effect.failCause(exit.cause)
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
