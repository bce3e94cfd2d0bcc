import { readFileSync } from "node:fs"
import { expect, it } from "vitest"
import { node, root, scratch, toolcall } from "../support/cli.ts"
import { violations } from "../support/provider-rules.ts"

const { write } = scratch()
const manifest = JSON.parse(readFileSync(`${root}/package.json`, "utf8"))
const tools = write(
  "tools.ts",
  `import * as Effect from "effect/Effect"
   import * as Schema from "effect/Schema"
   import { Tool, Toolkit } from "effect-toolcall"
   enum Word { Hi = "hi" }
   console.log("loading")
   export default Toolkit.make(
     Tool.fromPromise("echo", { description: "", input: Schema.Struct({ v: Schema.String }), run: ({ v }): string => (console.log(Word.Hi), v) }),
     Tool.fromPromise("stray", { description: "", run: () => new Promise((done) => (void Promise.reject(new Error("left")), setTimeout(done, 20))) }),
     Tool.make("hang", { description: "", run: (_, { progress }) => progress("busy").pipe(Effect.zipRight(Effect.log("hanging")), Effect.zipRight(Effect.never), Effect.ensuring(Effect.log("cleaned"))) })
   )`
)
const list = (...calls: Array<[string, object?]>) =>
  JSON.stringify(calls.map(([name, args], i) => ({ id: `c${i}`, name, arguments: args })))
const results = (stdout: string) =>
  JSON.parse(stdout)
    .slice(1)
    .map(({ content }: any) => content)

it("npm start shows each way to end, and keeps the secret from the model", async () => {
  const { code, stderr, stdout } = await node(manifest.scripts.start.split(" ").slice(1))
  expect(code).toBe(0)
  expect(violations("openai-chat", JSON.parse(stdout))).toEqual([])
  expect(results(stdout).join("\n")).toMatch(
    /oat milk.*invalid arguments.*no tool named.*NoSuchNote.*failed unexpectedly.*timed out/s
  )
  expect(stdout).not.toContain("hunter2")
  expect(stderr).toMatch(/the model reads +│ the host keeps.*hunter2/s)
})

it("prints only the messages on standard output, whatever the tools print or leave behind", async () => {
  const { code, stderr, stdout } = await toolcall(["run", "--tools", tools], {
    input: list(["echo", { v: "a" }], ["stray"])
  })
  expect([code, results(stdout)]).toEqual([0, ["a", "(no output)"]])
  expect(stderr).toMatch(/loading\nhi\n.*left an error behind/s)
})

it("reads UTF-16 with and without a mark, and refuses to guess a code page", async () => {
  const text = list(["echo", { v: "é😀" }])
  for (const input of [Buffer.from(`\uFEFF${text}`, "utf16le"), Buffer.from(text, "utf16le").swap16()]) {
    expect(results((await toolcall(["run", "--tools", tools, write("reply.json", input)])).stdout)).toEqual(["é😀"])
  }
  expect(await toolcall(["run", "--tools", tools], { input: Buffer.from(text, "latin1") })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Save it as UTF-8")
  })
})

it("prints a complete set of results on Ctrl-C, after the finalizers", async () => {
  const run = toolcall(["run", "--tools", tools, "--concurrency", "1", "--to", "anthropic"], {
    input: list(["echo", { v: "a" }], ["hang"], ["echo", { v: "b" }])
  })
  await run.saying("hanging")
  run.child.kill("SIGINT")
  const { code, stderr, stdout } = await run
  expect([code, violations("anthropic", JSON.parse(stdout))]).toEqual([130, []])
  expect(stdout).toMatch(/"content": "a".*may have had effects.*never started/s)
  expect(stderr).toContain("cleaned")
})

it("colours a terminal unless NO_COLOR is set, and lets no tool steer it", async () => {
  const terminal = write("terminal.cjs", "process.stderr.isTTY = true")
  const v = "\u001b]0;title\u0007\u009b2J"
  const run = (env: object) =>
    node(["-r", terminal, "dist/cli/main.js", "run", "--tools", tools], {
      input: list(["echo", { v }]),
      env: { TERM: "xterm", ...env }
    })
  const [coloured, plain] = [await run({}), await run({ NO_COLOR: "1" })]
  expect([coloured, plain].map(({ stderr }) => stderr.includes("\u001b[32m"))).toEqual([true, false])
  expect(plain.stderr).toContain("of 1 calls ended")
  expect(["\u001b]", "\u0007", "\u009b"].filter((code) => (plain.stderr + plain.stdout).includes(code))).toEqual([])
  expect(results(plain.stdout)).toEqual([v])
})

it.each([
  [["--version"], "", 0, manifest.version],
  [["run", "--help"], "", 0, "Exit codes"],
  [["walk"], "", 2, 'no command "walk"'],
  [["run"], "", 2, "--tools"],
  [["run", "--tools", tools, "--concurrency", "0"], "", 2, "--concurrency takes a whole number"],
  [["run", "--tools", write("empty.mjs", "export const a = 1")], "", 2, "default export is missing"],
  [["run", "--tools", tools, "gone.json"], "", 1, "no such file"],
  [["run", "--tools", tools], '{"error":{"message":"No quota"}}', 1, "No quota"],
  [["run", "--tools", tools, "--fail-on-error"], list(["nope"]), 3, "no tool named"]
])("exits with the documented code: %#", async (args, input, expected, message) => {
  const { code, stderr, stdout } = await toolcall(args, { input })
  expect([code, stdout + stderr]).toEqual([expected, expect.stringContaining(message)])
})
