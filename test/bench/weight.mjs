// What the core adds to the Effect modules that it imports, and what a toolkit adds to its schemas for the compiler.
import assert from "node:assert/strict"
import { execFileSync } from "node:child_process"
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { fileURLToPath } from "node:url"
import { gzipSync } from "node:zlib"
import { build } from "esbuild"
import { heading, race, row } from "./measure.mjs"

const root = fileURLToPath(new URL("../..", import.meta.url))
mkdirSync(join(root, ".scratch"), { recursive: true })
const folder = mkdtempSync(join(root, ".scratch", "weight-"))
const write = (name, text) => {
  writeFileSync(join(folder, name), text)
  return join(folder, name)
}
const node = (...args) => execFileSync(process.execPath, args, { encoding: "utf8" })
const bundle = (entry, more) => build({ entryPoints: [entry], bundle: true, format: "esm", write: false, ...more })

// The baseline keeps just the members of Effect's modules that the core uses, since a bundler drops the rest.
const core = write("core.mjs", 'export * from "effect-toolcall"')
const own = (await bundle(core, { external: ["effect/*"] })).outputFiles[0].text
const imports = [...own.matchAll(/^import (?:\* as (\w+)|\{ (.*) \}) from "(effect\/\w+)"/gm)]
const members = new Map(imports.map(([, , , module]) => [module, new Set()]))
for (const [, alias, names, module] of imports) {
  const used = alias
    ? Array.from(own.matchAll(new RegExp(`\\b${alias}\\.(\\w+)`, "g")), ([, name]) => name)
    : names.split(", ").map((name) => name.split(" ")[0])
  const real = await import(module)
  for (const name of used) if (name in real) members.get(module).add(name)
}
const line = ([module, names]) =>
  `export { ${Array.from(names, (name) => `${name} as ${module.slice(7)}_${name}`).join(", ")} } from "${module}"`
const base = write("base.mjs", Array.from(members, line).join("\n"))

heading(
  "The core beside the Effect modules that it imports",
  "Measure",
  "Effect alone",
  "With the core",
  "Added",
  "Target"
)
const percent = (a, b) => `${Math.round(100 * (b / a - 1))}%`
const loads = [[], []]
for (let round = 0; round < 41; round++) {
  for (const [i, entry] of [base, core].entries())
    loads[i].push(
      Number(
        node(
          "--input-type=module",
          "-e",
          "const t = performance.now(); await import(process.argv[1]); console.log(performance.now() - t)",
          entry
        )
      )
    )
}
const [alone, withCore] = loads.map((times) => times.toSorted((a, b) => a - b)[20])
row("Loading in a new process, ms", alone, withCore, percent(alone, withCore), "15%")
const sizes = []
const bundling = await race(
  [base, core].map((entry) => () => bundle(entry, { minify: true })),
  {
    rounds: 21,
    check: ({ outputFiles }, i) => (sizes[i] = gzipSync(outputFiles[0].contents).length / 1000)
  }
)
row("Bundling with esbuild, ms", ...bundling, percent(...bundling), "15%")
row("The bundle, minified and gzipped, kB", ...sizes, sizes[1] - sizes[0], 20)

const each = (text) => Array.from({ length: 200 }, (_, i) => text(i))
const schemas = `import { Effect, Schema } from "effect"\n${each(
  (i) => `export class Failed${i} extends Schema.TaggedError<Failed${i}>()("Failed${i}", { id: Schema.String }) {}
export const input${i} = Schema.Struct({ id: Schema.String, count${i}: Schema.Number, tags: Schema.optional(Schema.Array(Schema.String)) })
export const output${i} = Schema.Struct({ total${i}: Schema.Number })`
).join("\n")}\nexport { Effect }`
const tools = `import { Batch, Tool, Toolkit } from "effect-toolcall"\n${schemas}\n${each(
  (
    i
  ) => `const tool${i} = Tool.make("tool${i}", { description: "", input: input${i}, output: output${i}, failure: Failed${i},
  run: ({ id, count${i} }) => (id === "" ? Effect.fail(new Failed${i}({ id })) : Effect.succeed({ total${i}: count${i} })) })`
).join("\n")}
const toolkit = Toolkit.make(${each((i) => `tool${i}`).join(", ")})
export const total = Effect.map(Batch.settle(toolkit, []), ([outcome]) =>
  outcome?._tag === "Success" && outcome.toolName === "tool7" ? outcome.value.total7 : 0)`
const tsc = (file) => () =>
  node(
    join(root, "node_modules/typescript/bin/tsc"),
    "--ignoreConfig",
    "--strict",
    "--skipLibCheck",
    "--noEmit",
    "--module",
    "nodenext",
    "--types",
    "node",
    file
  )
const checking = await race([write("schemas.ts", schemas), write("tools.ts", tools)].map(tsc), {
  rounds: 3,
  check: (errors) => assert.equal(errors, "")
})
heading("Type checking", "Measure", "Schemas and errors alone", "With the toolkit", "Ratio", "Target")
row("200 tools, ms", ...checking, checking[1] / checking[0], 2)
rmSync(folder, { recursive: true })
