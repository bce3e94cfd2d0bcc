/** `toolcall runs`. */
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import type { Agent } from "../../agent/index.ts"
import { Durable } from "../../durable/index.ts"
import { openStatuses } from "../../durable/internal/rows.ts"
import { oneLine, printable, quote } from "../../internal/base/index.ts"
import { choiceFlag, type Command, CommandError, countFlag, exitCodes, parseFlags } from "../shell/command.ts"
import { runCommand } from "../shell/runtime.ts"
import { openStore, storeHelp } from "./store.ts"
import { printJson, printResult } from "../shell/terminal.ts"

const statuses = ["running", "paused", "blocked", "done", "failed", "cancelled"] as const

const help = `Usage: toolcall runs --store <file or URL> <action> [options]

Reads and answers durable runs. It runs no tool: a run goes on in a process that has its job.

Actions:
  list                     The newest runs. This is the default.
  show <run>               A run's messages and what it waits for.
  approve <run> [request]  The request may be left out if there is only one.
  deny <run> [request]
  cancel <run>

Options:
${storeHelp}
  --status <status>       For list: ${statuses.join(", ")}.
  --limit <n>             For list. Default: 100.
  --arguments <JSON>      For approve: run the call with these in place of its own.
  --reason <text>         For deny: what the model reads.
  --json                  For list and show.

Exit codes:
  0  done
  2  the options or the store could not be used
  3  there is no such run, or the answer was refused
`

type Action = Effect.Effect<void, { readonly _tag: string; readonly message: string }, Durable.Store>

const printLines = (lines: ReadonlyArray<string>): void =>
  printResult(lines.map((line) => `${printable(line)}\n`).join(""))

const summaryLine = ({ job, reason, runId, status, updatedAt }: Durable.Summary): string =>
  [updatedAt.toISOString().replace(/\.\d+/, ""), status.toLowerCase().padEnd(9), job, runId, reason ?? []]
    .flat()
    .join("  ")

/** Nothing is cut: the part left out could be the part that matters. */
const requestLine = ({ _tag, arguments: args, expiresAt, id, toolName }: Durable.Pending): string =>
  `  ${id} needs ${_tag === "Approval" ? "approval" : "a result"}${expiresAt ? ` by ${expiresAt.toISOString()}` : ""}: ${toolName} ${JSON.stringify(args)}`

const messageLines = ({ messages, status }: Durable.Run): Array<string> =>
  messages.flatMap((message, i) => {
    if (message.role === "tool") {
      const open = message.outcome === "Interrupted" && openStatuses.includes(status)
      const last = messages.slice(i).every(({ role }) => role === "tool")
      return open && last ? [] : `  ← ${message.toolName}: ${oneLine(message.content, 500)}`
    }
    const calls = message.role === "assistant" ? (message.calls ?? []) : []
    return [
      ...(message.content === "" ? [] : [`${message.role}: ${message.content}`]),
      ...calls.map(
        ({ arguments: args, name }) =>
          `  → ${name} ${oneLine(typeof args === "string" ? args : JSON.stringify(args ?? {}), 500)}`
      )
    ]
  })

const list = (filter: Durable.Filter, json: boolean): Action =>
  Effect.map(Effect.all([Durable.list(filter), Durable.pending]), ([found, pending]) => {
    const runs = found.map((run) => ({ ...run, pending: pending.filter(({ runId }) => runId === run.runId) }))
    if (json) return printJson(runs)
    printLines(
      runs.length === 0 ? ["No runs."] : runs.flatMap((run) => [summaryLine(run), ...run.pending.map(requestLine)])
    )
  })

const show = (runId: string, json: boolean): Action =>
  Effect.map(Durable.status(runId), (run) =>
    json ? printJson(run) : printLines([summaryLine(run), ...messageLines(run), ...run.pending.map(requestLine)])
  )

const answer = (runId: string, given: string | undefined, decision: Agent.Answer): Action =>
  Effect.gen(function* () {
    const { pending } = yield* Durable.status(runId)
    const id = given ?? (pending.length === 1 ? pending[0]?.id : undefined)
    if (id === undefined) {
      const message =
        pending.length === 0
          ? `The run ${quote(runId)} waits for nothing.`
          : ["Name the request:", ...pending.map((each) => printable(requestLine(each)))].join("\n")
      return yield* Effect.fail({ _tag: "NoRequest", message })
    }
    const request = pending.find((each) => each.id === id)
    yield* Durable.answer(request ?? { runId, id }, decision)
    const edited = decision._tag === "Approve" ? decision.arguments : undefined
    const call = `${request?.toolName ?? ""} ${typeof edited === "string" ? edited : JSON.stringify(request?.arguments ?? {})}`
    printLines([`${decision._tag === "Approve" ? "Approved" : "Denied"} ${id} of ${runId}: ${call}`])
  })

const cancel = (runId: string): Action =>
  Effect.gen(function* () {
    yield* Durable.cancel(runId)
    const run = yield* Effect.timeoutOption(Durable.untilIdle(runId), "3 seconds")
    printLines([
      run._tag === "Some" ? summaryLine(run.value) : "The run is marked. It stops as soon as a runner has it."
    ])
  })

const takes = {
  list: ["status", "limit", "json"],
  show: ["json"],
  approve: ["arguments"],
  deny: ["reason"],
  cancel: []
}

export const runs: Command = async (args) => {
  const { positionals, values: flags } = parseFlags("runs", args, {
    store: { type: "string" },
    status: { type: "string" },
    limit: { type: "string" },
    arguments: { type: "string" },
    reason: { type: "string" },
    json: { type: "boolean" },
    help: { type: "boolean", short: "h" }
  })
  if (flags.help === true) return (printResult(help), exitCodes.ok)
  const misuse = (what: string): CommandError => new CommandError("usage", `${what}\nSee: toolcall runs --help`)
  const [[given = "list", runId = "", request], { json = false, store }] = [positionals, flags]
  const name = Object.keys(takes).find((each): each is keyof typeof takes => each === given)
  if (name === undefined) throw misuse(`There is no action ${quote(given)}.`)
  const most = name === "list" ? 1 : name === "approve" || name === "deny" ? 3 : 2
  if (positionals.length > most || (name !== "list" && runId === ""))
    throw misuse(`${name} takes ${name === "list" ? "no run" : "one run"}.`)
  const stray = Object.keys(flags).find((flag) => !["store", ...takes[name]].includes(flag))
  if (stray !== undefined) throw misuse(`--${stray} is not for ${name}.`)
  if (store === undefined) throw misuse("Name the store, as in --store runs.db")
  if (Either.isLeft(Either.try(() => JSON.parse(flags.arguments ?? "{}")))) throw misuse("--arguments takes JSON.")
  const status = choiceFlag("status", flags.status?.toLowerCase(), statuses)?.replace(/^./, (first) =>
    first.toUpperCase()
  )
  const action = {
    list: () => list({ status: status as Durable.Status, limit: countFlag("limit", flags.limit) }, json), // It is one of them, capitalised.
    show: () => show(runId, json),
    // The text goes on as text, so that a long integer keeps its digits.
    approve: () => answer(runId, request, { _tag: "Approve", arguments: flags.arguments }),
    deny: () => answer(runId, request, { _tag: "Deny", reason: flags.reason }),
    cancel: () => cancel(runId)
  }[name]()
  const done = Effect.mapBoth(action, {
    onSuccess: () => exitCodes.ok,
    onFailure: ({ _tag, message }) => new CommandError(_tag === "StoreError" ? "usage" : "failed", message)
  })
  return runCommand((stopped) =>
    Effect.raceFirst(
      Effect.flatMap(openStore({ store, create: false }), (opened) => Effect.provide(done, opened)),
      stopped
    )
  )
}
