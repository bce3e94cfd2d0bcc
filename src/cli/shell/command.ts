/** What a command is, and how it ends. */

/** The process's exit code for each way to end. */
export const exitCodes = { ok: 0, input: 1, usage: 2, failed: 3, crash: 70, SIGINT: 130, SIGTERM: 143 } as const

/** Takes the arguments after the command's name, and gives the exit code. */
export type Command = (args: ReadonlyArray<string>) => Promise<number>

/** A fault that the user can mend, so it is printed without a stack. `kind` picks the exit code. */
export class CommandError extends Error {
  constructor(
    readonly kind: "input" | "usage" | "failed",
    message: string
  ) {
    super(message)
  }
}

/** An error of usage that points to the command's help. */
export const misuse = (command: string, message: string): CommandError =>
  new CommandError("usage", `${message}\nSee: toolcall ${command} --help`)
