import { spawn } from "node:child_process"
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { fileURLToPath } from "node:url"
import { afterAll } from "vitest"

export const root = fileURLToPath(new URL("../..", import.meta.url))

/** A folder inside the project, where `effect-toolcall` resolves to the build. */
export const scratch = () => {
  mkdirSync(join(root, ".scratch"), { recursive: true })
  const folder = mkdtempSync(join(root, ".scratch", "test-"))
  afterAll(() => rmSync(folder, { recursive: true, force: true }))
  const write = (name: string, content: string | Uint8Array) => {
    writeFileSync(join(folder, name), content)
    return join(folder, name)
  }
  return { folder, write }
}

export const node = (args: Array<string>, options: { input?: string | Uint8Array | null; env?: object } = {}) => {
  const child = spawn(process.execPath, args, { cwd: root, env: { ...process.env, NO_COLOR: "", ...options.env } })
  const output = { stdout: "", stderr: "" }
  child.stdout.setEncoding("utf8").on("data", (text) => (output.stdout += text))
  child.stderr.setEncoding("utf8").on("data", (text) => (output.stderr += text))
  child.stdin.on("error", () => {})
  if (options.input !== null) child.stdin.end(options.input)
  const done = new Promise<typeof output & { code: number | null }>((resolve) =>
    child.on("close", (code) => resolve({ ...output, code }))
  )
  const saying = (text: string) =>
    new Promise<void>((resolve) => {
      const check = () => void ((output.stderr + output.stdout).includes(text) && resolve())
      for (const stream of [child.stdout, child.stderr]) stream.on("data", check)
      check()
    })
  return Object.assign(done, { child, saying })
}

export const toolcall = (args: Array<string>, options?: Parameters<typeof node>[1]) =>
  node(["dist/cli/main.js", ...args], options)
