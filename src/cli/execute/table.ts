/** The table of a batch: what the model reads beside what the host keeps. */
import stringWidth from "string-width"
import { formatPath, messageOf, shorten } from "../../internal/base/index.ts"
import type { Outcome } from "../../internal/contract/index.ts"
import { columns, paint } from "../shell/index.ts"
import { wrap } from "./wrap.ts"

const maxCellChars = 400

const hostView = (outcome: Outcome): string => {
  const notes = [
    ...outcome.repairs.slice(0, 5).map(({ kind, path }) => `repaired: ${kind} ${formatPath(path)}`),
    ...outcome.media.map(({ mediaType, name }) => `attached: ${name ?? ""} (${mediaType})`)
  ]
  if (outcome._tag === "Success") return ["Success", ...notes].join("\n")
  if (outcome._tag === "Interrupted") return `Interrupted\n${outcome.started ? "while it ran" : "before it started"}`
  const { error } = outcome
  const hidden = error._tag === "InvalidToolOutput" || (error._tag === "ToolExecutionError" && !error.declared)
  return [hidden ? `${error._tag} (ref ${error.ref})` : error._tag, messageOf(error), ...notes].join("\n")
}

const colours = { Success: "green", Failure: "red", Interrupted: "yellow" } as const

interface Cell {
  readonly text: string
  readonly width: number
  /** Styles one of its lines. */
  readonly style?: (line: string, index: number) => string
}

const row = (cells: ReadonlyArray<Cell>): Array<string> => {
  const wrapped = cells.map((cell) => ({ ...cell, lines: wrap(shorten(cell.text, maxCellChars), cell.width) }))
  const height = Math.max(...wrapped.map(({ lines }) => lines.length))
  return Array.from({ length: height }, (_, index) => {
    const parts = wrapped.map(({ lines, style, width }) => {
      const line = lines[index] ?? ""
      return (style?.(line, index) ?? line) + " ".repeat(Math.max(0, width - stringWidth(line)))
    })
    return parts.join(paint("dim", " │ ")).trimEnd()
  })
}

/** A row for each call, as wide as the terminal. */
export const table = (outcomes: ReadonlyArray<Outcome>): string => {
  const longest = outcomes.reduce((most, { callId, toolName }) => Math.max(most, callId.length, toolName.length), 4)
  const callWidth = Math.min(longest, Math.floor(columns() / 5))
  // Two dividers take three columns each, and the last column stays free.
  const width = Math.floor((columns() - callWidth - 7) / 2)
  const bold = (line: string): string => paint("bold", line)
  const header = row([
    { text: "call", width: callWidth, style: bold },
    { text: "the model reads", width, style: bold },
    { text: "the host keeps", width, style: bold }
  ])
  const rule = paint("dim", [callWidth, width, width].map((each) => "─".repeat(each)).join("─┼─"))
  const rows = outcomes.flatMap((outcome) => {
    const style: Cell["style"] = (line, index) => (index === 0 ? paint(colours[outcome._tag], line) : line)
    const lines = row([
      { text: `${outcome.toolName}\n${outcome.callId}`, width: callWidth, style },
      { text: outcome.text, width },
      { text: hostView(outcome), width, style }
    ])
    return [rule, ...lines]
  })
  return `${[...header, ...rows].join("\n")}\n`
}
