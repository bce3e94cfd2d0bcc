import { expect, it } from "vitest"
import { scratch, toolcall } from "../support/cli.ts"

const tools = scratch().write(
  "tools.mjs",
  `import { Tool, Toolkit } from "effect-toolcall"
   import { fromJsonSchema } from "effect-toolcall/json-schema"
   const input = fromJsonSchema({ properties: { "a b\\u001b": { type: "array" } } })
   export default Toolkit.make(Tool.fromPromise("stock.count", { description: "", input, run: () => 1 }))`
)

it("prints each provider's findings, and fails only if one would refuse", async () => {
  const all = await toolcall(["check", "--tools", tools, "--strict"])
  expect([all.code, all.stdout.includes("\u001b")]).toEqual([3, false])
  expect(all.stdout).toMatch(
    /openai-chat: accepted\n +renamed +stock\.count.*\n +not-strict[^]*anthropic: REFUSED[^]*refused +stock\.count: the field/
  )
  const one = await toolcall(["check", "--tools", tools, "--provider", "gemini", "--json"])
  expect([one.code, JSON.parse(one.stdout)]).toMatchObject([
    0,
    { gemini: [{ kind: "renamed", toolName: "stock.count" }] }
  ])
})

it("run takes calls from the text only when asked", async () => {
  const input = JSON.stringify({ role: "assistant", content: '<tool_call>{"name":"stock.count"}</tool_call>' })
  const [plain, asked] = [
    await toolcall(["run", "--tools", tools], { input }),
    await toolcall(["run", "--tools", tools, "--text-calls"], { input })
  ]
  expect([JSON.parse(plain.stdout).length, plain.stderr]).toEqual([1, expect.stringContaining("--text-calls")])
  expect(JSON.parse(asked.stdout)[1].content).toBe("1")
})
