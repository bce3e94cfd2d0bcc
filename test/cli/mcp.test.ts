import { join } from "node:path"
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio"
import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { root, scratch, toolcall } from "../support/cli.ts"
import { official, protocols, textOf, yes } from "../support/mcp.ts"

const { folder, write } = scratch()
const source = `import { Tool, Toolkit } from "effect-toolcall"
const toolkit = Toolkit.make(Tool.fromPromise("shout", { description: "", run: () => {
  console.log('{"jsonrpc":"2.0"'); process.stdout.write("half a line"); return "done" } }))`
const tools = write("tools.mjs", `${source}\nconsole.log("loading")\nexport default toolkit`)
const library = write(
  "serve.mjs",
  `${source}\nimport { Effect } from "effect"\nimport { McpServer } from "effect-toolcall/mcp"\nawait Effect.runPromise(McpServer.stdio(toolkit))`
)
const server = (name: string, ...args: Array<string>) => ({
  command: "${NODE}",
  args: [join(root, `node_modules/@modelcontextprotocol/server-${name}/dist/index.js`), ...args]
})
const env = { NODE: process.execPath }
const stdio = (...args: Array<string>) =>
  new StdioClientTransport({ command: process.execPath, args, cwd: root, env, stderr: "ignore" })

it.scopedLive.each(
  protocols
    .flatMap(
      (protocol) =>
        [
          [protocol, "dist/cli/main.js", "mcp", "--permissions", "ask", "--tools", tools],
          [protocol, library]
        ] as const
    )
    .map((row) => ({ row }))
)("what a tool prints does not corrupt stdio: $row.0, $row.2", ({ row: [protocol, ...args] }) =>
  Effect.gen(function* () {
    let asked = 0
    const client = yield* official(stdio(...args), protocol, () => {
      asked++
      return yes
    })
    const errors: Array<unknown> = []
    client.onerror = (error) => errors.push(error)
    const result = yield* Effect.promise(() => client.callTool({ name: "shout" }, { timeout: 20_000 }))
    expect([textOf(result), errors, asked]).toEqual(["done", [], args.length > 1 ? 1 : 0])
  })
)

it.scopedLive("puts many servers and a module behind one script tool", () =>
  Effect.gen(function* () {
    const mcpServers = {
      demo: server("everything"),
      files: server("filesystem", folder),
      off: { command: "gone", disabled: true }
    }
    const config = write("many.json", `\uFEFF// as an editor saves it\r\n${JSON.stringify({ mcpServers })}`)
    const client = yield* official(
      stdio("dist/cli/main.js", "mcp", "--mcp-config", config, "--tools", tools, "--code-mode"),
      "2025-11-25"
    )
    const listed = yield* Effect.promise(() => client.listTools())
    expect(listed.tools).toMatchObject([
      { name: "run_script", description: expect.stringContaining("files_write_file") }
    ])
    const path = JSON.stringify(join(folder, "out.txt"))
    const code = `await tools.files_write_file({ path: ${path}, content: await tools.demo_echo({ message: await tools.shout() }) })
      return tools.files_read_text_file({ path: ${path} })`
    expect(textOf(yield* Effect.promise(() => client.callTool({ name: "run_script", arguments: { code } })))).toBe(
      '{"result":{"content":"Echo: done"}}'
    )
  })
)

it("serves HTTP with the token from the environment, which another command reaches through a config", async () => {
  const serving = toolcall(["mcp", "--tools", tools, "--http", "0"], { env: { TOOLCALL_MCP_TOKEN: "t0ken" } })
  const url = await new Promise<string>((resolve) =>
    serving.child.stderr.on("data", (text) => /http\S+/.test(text) && resolve(/http\S+/.exec(text)![0]))
  )
  const config = write(
    "http.json",
    JSON.stringify({ servers: { far: { type: "http", url, headers: { Authorization: "Bearer ${KEY}" } } } })
  )
  const run = (KEY: string) =>
    toolcall(["run", "--mcp-config", config], {
      input: '[{"id":"a","type":"function","function":{"name":"far_shout","arguments":"{}"}}]',
      env: { KEY }
    })
  const [good, bad] = [await run("t0ken"), await run("wrong")]
  serving.child.kill("SIGTERM")
  expect([good.code, JSON.parse(good.stdout)[1].content, bad.code, (await serving).code]).toEqual([0, "done", 2, 143])
  expect(bad.stderr).toMatch(/server "far".*401/)
})

it.concurrent.each([
  ["{", "it is not JSON: it ends too early"],
  ["", "it names no"],
  ["{}", "names no server"],
  ['{"mcpServers":{"a":{}}}', "either a `command` or a `url`"],
  ['{"mcpServers":{"a":{"command":"x","env":["KEY=hunter2"]}}}', "mcpServers.a.env"],
  ['{"mcpServers":{"a":{"command":"${UNSET_HERE}"}}}', "UNSET_HERE, which is not set"],
  ['{"mcpServers":{"a":{"type":"sse","url":"x"}}}', "Streamable HTTP"],
  ['{"mcpServers":{"a":{"command":"no-such-program"}}}', "ENOENT"]
])("the config %s is refused with its cause", async (text, cause) => {
  const { code, stderr } = await toolcall([
    "check",
    "--mcp-config",
    write(`bad-${cause.replace(/\W/g, "")}.json`, text)
  ])
  expect([code, stderr, stderr.includes("hunter2")]).toEqual([2, expect.stringContaining(cause), false])
})

it("refuses to leave loopback without a token, and ends with its input", async () => {
  expect(await toolcall(["mcp", "--tools", tools, "--http", "0", "--host", "0.0.0.0"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("needs a token")
  })
  expect(await toolcall(["mcp", "--tools", tools])).toMatchObject({ code: 0, stdout: "" })
})
