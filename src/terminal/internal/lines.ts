/** Reads a person's answers a line at a time. */
import { createInterface, type Interface } from "node:readline"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import type * as Scope from "effect/Scope"

/** One reader of an input, shared by all who ask on it. */
export class Lines {
  private readonly buffered: Array<string> = []
  private ended = false
  private wake: (() => void) | undefined

  private constructor(
    private readonly reader: Interface,
    private readonly typed: boolean,
    readonly output: NodeJS.WritableStream
  ) {
    reader.on("line", (line) => {
      // What a person typed before a question was asked is no answer to it.
      if (!typed || this.wake !== undefined) this.buffered.push(line)
      this.wake?.()
    })
    reader.on("close", () => {
      this.ended = true
      this.wake?.()
    })
  }

  /** Reads until the scope closes. Prompts go to `output`. */
  static open(input: NodeJS.ReadableStream, output: NodeJS.WritableStream): Effect.Effect<Lines, never, Scope.Scope> {
    const typed = Predicate.hasProperty(input, "isTTY") && input.isTTY === true
    // The terminal stays in its own line mode, so Ctrl-C is still a signal.
    const open = Effect.sync(() => new Lines(createInterface({ input, terminal: false }), typed, output))
    return Effect.acquireRelease(open, (lines) => Effect.sync(() => lines.reader.close()))
  }

  /** `undefined` at the end of the input. */
  read(prompt: string): Effect.Effect<string | undefined> {
    return Effect.async((resume) => {
      this.output.write(prompt)
      const answer = (): void => {
        this.wake = undefined
        if (!this.typed) this.output.write("\n")
        resume(Effect.succeed(this.buffered.shift()))
      }
      if (this.ended || this.buffered.length > 0) answer()
      else this.wake = answer
      return Effect.sync(() => {
        this.wake = undefined
      })
    })
  }
}
