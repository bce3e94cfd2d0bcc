// Runs tsc on each driver's program, before and after its tool gains a failure.
import { spawnSync } from "node:child_process"
import { mkdirSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { fileURLToPath } from "node:url"

// It must lie inside this package, for the programs to find the libraries.
const folder = fileURLToPath(new URL(".scratch", import.meta.url))
const tsc = fileURLToPath(import.meta.resolve("typescript/bin/tsc"))

const handler = `
function handle(failure: SoldOut): string {
  switch (failure._tag) {
    case "SoldOut": return "offer a substitute"
    default: return failure._tag satisfies never
  }
}`
const stages = { before: ["SoldOut"], after: ["SoldOut", "Expired"] }

/** For each driver, the errors that `tsc` gave at the call of `handle`. An error elsewhere is a fault of the program. */
export function compile(drivers) {
  const files = new Map(
    drivers.flatMap((driver, i) =>
      Object.entries(stages).map(([stage, tags]) => [`${i}-${stage}.ts`, driver.program(tags) + handler])
    )
  )
  mkdirSync(folder, { recursive: true })
  for (const [name, code] of files) writeFileSync(join(folder, name), code)
  const flags = "--ignoreConfig --noEmit --strict --skipLibCheck --module nodenext --types node --pretty false"
  const { status, stderr, stdout } = spawnSync(process.execPath, [tsc, ...flags.split(" "), ...files.keys()], {
    cwd: folder,
    encoding: "utf8"
  })
  rmSync(folder, { recursive: true })

  const errors = [...stdout.matchAll(/^(?:(\S+)\((\d+),\d+\): )?error (TS\d+): (.*)/gm)]
  const atHandler = ([, file, line, code]) =>
    code === "TS2345" && files.get(file)?.split("\n")[line - 1].includes("handle(")
  if (!errors.every(atHandler) || (status !== 0 && errors.length === 0)) throw new Error(stdout + stderr)
  const of = (file) => errors.filter((error) => error[1] === file).map((error) => error[4])
  return drivers.map((_, i) => ({ before: of(`${i}-before.ts`), after: of(`${i}-after.ts`) }))
}
