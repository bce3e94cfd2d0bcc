/** The process's standard streams. Standard output holds the result and nothing else. */
import { styleText } from "node:util"
import { printableLines } from "../../internal/base/index.ts"

const writeOut = process.stdout.write.bind(process.stdout)
const writeErr = process.stderr.write.bind(process.stderr)

// A reader that closes its pipe early, as `head` does, is no error of ours.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") throw error
  })
}

/** Writes to the real standard output, also after `reserveStdout`. */
export const printResult = (text: string | Uint8Array, done?: (error?: Error | null) => void): void => {
  writeOut(text, done)
}

/** JSON leaves some control characters raw, and a terminal would obey them. Escaped, they read back the same. */
export const printJson = (value: unknown): void =>
  printResult(`${printableLines(JSON.stringify(value ?? null, null, 2))}\n`)

/** Settles once all that was written has left the process. */
export const flushed = async (): Promise<void> => {
  for (const write of [writeOut, writeErr]) await new Promise((resolve) => write("", resolve))
}

/** Whether a person watches standard error, on a terminal that can move its cursor. */
export const interactive: boolean = process.stderr.isTTY && process.env["TERM"] !== "dumb"

/** The width to lay text out in. */
export const columns = (): number => Math.max(40, process.stderr.columns || Number(process.env["COLUMNS"]) || 120)

/** Styles text for standard error, where colour is wanted. */
export const paint = (style: "red" | "green" | "yellow" | "dim" | "bold", text: string): string =>
  interactive && !process.env["NO_COLOR"] ? styleText(style, text, { validateStream: false }) : text

let statusLines = 0

const clearStatus = (): void => {
  if (statusLines > 0) writeErr(`\u001b[${statusLines}A\u001b[J`)
  statusLines = 0
}

/** Replaces the lines at the foot of the terminal. Each must fit its width. */
export const showStatus = (lines: ReadonlyArray<string>): void => {
  clearStatus()
  writeErr(lines.map((line) => `${line}\n`).join(""))
  statusLines = lines.length
}

/** From here on, whatever a tool prints goes to standard error, above the status lines. */
export const reserveStdout = (): void => {
  const write = (...args: Parameters<typeof writeErr>): boolean => {
    clearStatus()
    return writeErr(...args)
  }
  Object.assign(process.stdout, { write })
  Object.assign(process.stderr, { write })
}
