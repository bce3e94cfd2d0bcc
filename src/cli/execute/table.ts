/** The table of a batch: what the model reads beside what the host keeps. */
import stringWidth from "string-width"
import { formatPath, messageOf, printable, shorten } from "../../internal/base/index.ts"
import type { Outcome } from "../../internal/contract/index.ts"
import { columns, paint } from "../shell/terminal.ts"

const maxCellChars = 400

/** Breaks untrusted text into printable lines of at most `width` columns. */
export const wrap = (text: string, width: number): Array<string> =>
  text.split("\n").flatMap((paragraph) => {
    const lines = [""]
    const add = (piece: string): void => {
      if (stringWidth(lines.at(-1) + piece.trimEnd()) > width) lines.push("")
      lines[lines.length - 1] += piece
    }
    for (const word of printable(paragraph).split(/(?<= )/)) {
      if (stringWidth(word.trimEnd()) <= width) add(word)
      else for (const { segment } of new Intl.Segmenter().segment(word)) add(segment)
    }
    return lines.map((line) => line.trimEnd())
  })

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

export const table = (outcomes: ReadonlyArray<Outcome>): string => {
  const longest = outcomes.reduce((most, { callId, toolName }) => Math.max(most, callId.length, toolName.length), 4)
  const first = Math.min(longest, Math.floor(columns() / 5))
  const width = Math.floor((columns() - first - 7) / 2)
  const widths = [first, width, width]
  const row = (
    texts: ReadonlyArray<string>,
    style: (cell: string, column: number, line: number) => string
  ): Array<string> => {
    const cells = texts.map((text, column) => wrap(shorten(text, maxCellChars), widths[column]!))
    return Array.from({ length: Math.max(...cells.map((cell) => cell.length)) }, (_, line) =>
      cells
        .map((cell, column) => {
          const text = cell[line] ?? ""
          return style(text, column, line) + " ".repeat(Math.max(0, widths[column]! - stringWidth(text)))
        })
        .join(paint("dim", " │ "))
        .trimEnd()
    )
  }
  const rule = paint("dim", widths.map((each) => "─".repeat(each)).join("─┼─"))
  const rows = outcomes.flatMap((outcome) => [
    rule,
    ...row([`${outcome.toolName}\n${outcome.callId}`, outcome.text, hostView(outcome)], (cell, column, line) =>
      line === 0 && column !== 1 ? paint(colours[outcome._tag], cell) : cell
    )
  ])
  return `${[...row(["call", "the model reads", "the host keeps"], (cell) => paint("bold", cell)), ...rows].join("\n")}\n`
}
