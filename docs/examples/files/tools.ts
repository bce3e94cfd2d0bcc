// Tools over the files in ./notes. Two of them are broken on purpose.
import { readdir, readFile } from "node:fs/promises"
import { join } from "node:path"
import { fileURLToPath } from "node:url"
import { Context, Effect, Layer, Schema } from "effect"
import { Tool, Toolkit } from "effect-toolcall"

class Notes extends Context.Tag("Notes")<Notes, { readonly folder: string }>() {}

class NoSuchNote extends Schema.TaggedError<NoSuchNote>()("NoSuchNote", {
  wanted: Schema.String,
  existing: Schema.Array(Schema.String)
}) {}

const readNote = Tool.make("read_note", {
  description: "Read the first lines of a note.",
  input: Schema.Struct({ name: Schema.String, lines: Schema.optional(Schema.Int.pipe(Schema.positive())) }),
  output: Schema.Array(Schema.String),
  failure: NoSuchNote,
  readOnly: true,
  run: ({ lines, name }) =>
    Effect.gen(function* () {
      const { folder } = yield* Notes
      const existing = yield* Effect.tryPromise(() => readdir(folder))
      // The name comes from a model, so it must be one of ours and not a path.
      if (!existing.includes(name)) return yield* new NoSuchNote({ wanted: name, existing })
      const text = yield* Effect.tryPromise((signal) => readFile(join(folder, name), { encoding: "utf8", signal }))
      return text.trim().split(/\r?\n/).slice(0, lines)
    })
})

// The bug: the address is malformed, and the error quotes it, password and all.
const backUp = Tool.fromPromise("back_up", {
  description: "Copy the notes to the backup server.",
  run: () => {
    const address = "backup://notes:hunter2@"
    if (!URL.canParse(address)) throw new Error(`cannot connect to ${address}`)
  }
})

// The hang: the promise never settles and ignores its signal.
const waitForChange = Tool.fromPromise("wait_for_change", {
  description: "Wait until a note changes.",
  timeout: "1500 millis",
  readOnly: true,
  run: (_, { progress }) => new Promise<void>(() => progress("watching the folder"))
})

export const layer = Layer.succeed(Notes, { folder: fileURLToPath(new URL("notes", import.meta.url)) })

export default Toolkit.make(readNote, backUp, waitForChange)
