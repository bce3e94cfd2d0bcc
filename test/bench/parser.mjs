import assert from "node:assert/strict"
import { Effect, Schema } from "effect"
import { Batch, Tool, Toolkit } from "./library.mjs"
import { heading, race, row } from "./measure.mjs"

const input = Schema.Struct({ a: Schema.Union(Schema.String, Schema.Array(Schema.Struct({ n: Schema.Number }))) })
const toolkit = Toolkit.make(Tool.make("t", { description: "", input, run: () => Effect.void }))
const fill = (piece, bytes) => piece.repeat(bytes / piece.length)

const texts = {
  "Valid rows": [(bytes) => `{"a":[${fill('{"n":1},', bytes)}{"n":1}]}`, "Success"],
  "Rows that all need repair": [(bytes) => `{a:[${fill("{n:'1',},", bytes)}]}`, "Success"],
  "Raw line breaks": [(bytes) => `{"a":"${fill("line\n", bytes)}"}`, "Success"],
  Comments: [(bytes) => `{"a":"" ${fill("/**/ //\n", bytes)}}`, "Success"],
  "Cut off": [(bytes) => `{"a":[${fill('{"n":1},', bytes)}`, "Failure"]
}

heading("Arguments, median ms", "Text", "400 KB", "4 MB", "Ratio")
for (const [name, [make, expected]] of Object.entries(texts)) {
  const contenders = [4e5, 4e6]
    .map(make)
    .map((text) => () => Effect.runPromise(Batch.settle(toolkit, [{ id: "a", name: "t", arguments: text }])))
  const [small, large] = await race(contenders, {
    rounds: 3,
    before: globalThis.gc,
    check: ([outcome]) => assert.equal(outcome._tag, expected)
  })
  row(name, small, large, large / small)
}
