/** The project's own lint rules, run on a small source tree that breaks each of them once. */
import { spawnSync } from "node:child_process"
import { cpSync, mkdirSync, writeFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { expect, it } from "vitest"
import { root, scratch } from "../support/cli.ts"

const { folder } = scratch()

const files = {
  "internal/base/index.ts": 'export type { Up } from "../routes/index.ts"',
  "internal/routes/index.ts": "export type Up = 1",
  "internal/routes/a.ts": 'import type { B } from "./b.ts"\nexport type A = Array<B>',
  "internal/routes/b.ts": 'import type { A } from "./a.ts"\nexport type B = { a: A }',
  "agent/past-the-door.ts": 'export type { A } from "../internal/routes/a.ts"',
  "agent/through-the-door.ts": 'export type { Up } from "../internal/routes/index.ts"',
  "agent/comma.ts": "export const last = (): number => (Date.now(), 2)",
  "attic/index.ts": 'export type { Up } from "../internal/routes/index.ts"'
}

it("the linter refuses a circle of types, the comma operator, and an import that goes the wrong way", () => {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, "src", name)), { recursive: true })
    writeFileSync(join(folder, "src", name), text)
  }
  for (const name of [".oxlintrc.json", "test/lint/rooms.mjs"]) cpSync(join(root, name), join(folder, name))
  const linter = join(root, "node_modules/oxlint/bin/oxlint")
  const { stdout } = spawnSync(process.execPath, [linter, "--format=json", "--no-ignore", "src"], {
    cwd: folder,
    encoding: "utf8"
  })
  const found = JSON.parse(stdout).diagnostics.map(({ code, filename }: any) => `${filename} ${code}`)
  expect(found.toSorted()).toEqual([
    "src/agent/comma.ts eslint(no-sequences)",
    "src/agent/past-the-door.ts rooms(one-way)",
    "src/attic/index.ts rooms(one-way)",
    "src/internal/base/index.ts rooms(one-way)",
    "src/internal/routes/a.ts import(no-cycle)",
    "src/internal/routes/b.ts import(no-cycle)"
  ])
})
