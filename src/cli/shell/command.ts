/** What the subcommands share: their options and how they fail. */
import { parseArgs, type ParseArgsConfig } from "node:util"
import { messageOf, quote } from "../../internal/base/index.ts"

export const exitCodes = { ok: 0, input: 1, usage: 2, failed: 3, crash: 70, SIGINT: 130, SIGTERM: 143 } as const

/** Takes the arguments after the command's name, and gives the exit code. */
export type Command = (args: ReadonlyArray<string>) => Promise<number>

/** A fault that the user can mend, so it is printed without a stack. */
export class CommandError extends Error {
  constructor(
    readonly kind: "input" | "usage" | "failed",
    message: string
  ) {
    super(message)
  }
}

type Flags = NonNullable<ParseArgsConfig["options"]>

export const parseFlags = <const F extends Flags>(
  command: string,
  args: ReadonlyArray<string>,
  options: F
): ReturnType<typeof parseArgs<{ options: F; allowPositionals: true }>> => {
  try {
    return parseArgs({ args: [...args], options, allowPositionals: true })
  } catch (error) {
    throw new CommandError("usage", `${messageOf(error).split(". To specify")[0]}\nSee: toolcall ${command} --help`)
  }
}

export const countFlag = (name: string, value: string | undefined, max = 1e9): number | undefined => {
  if (value === undefined) return undefined
  if (/^[1-9]\d*$/.test(value) && Number(value) <= max) return Number(value)
  throw new CommandError("usage", `--${name} takes a whole number from 1 to ${max}, not ${quote(value)}.`)
}

export const choiceFlag = <const C extends string>(
  name: string,
  value: string | undefined,
  choices: ReadonlyArray<C>
): C | undefined => {
  const choice = choices.find((candidate) => candidate === value)
  if (value === undefined || choice !== undefined) return choice
  throw new CommandError("usage", `--${name} takes one of ${choices.join(", ")}, not ${quote(value)}.`)
}

/** A secret comes from a variable, since arguments show in the list of processes. */
export const secretFlag = (name: string, variable: string | undefined, otherwise: string): string | undefined => {
  const secret = process.env[variable ?? otherwise]
  if (variable !== undefined && !secret)
    throw new CommandError("usage", `The variable that --${name} names is not set.`)
  return secret || undefined
}

/** What must be released before the process ends. */
export const atExit: Array<() => Promise<void>> = []
