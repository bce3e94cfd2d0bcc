import { expect, it } from "vitest"
import { readConfig } from "../../src/cli/toolkit/mcp-config.ts"
import { scratch } from "../support/cli.ts"

const { write } = scratch()
const read = (content: string | Uint8Array) => readConfig(write("config.json", content))
const withEntry = (fields: string) => `{ "mcpServers": { "a": {\n"command": "x",\n${fields}\n} } }`

it("reads a comment after a number, even one that looks like a division", async () => {
  expect(await read(withEntry('"env": { "PORT": 8080 // 8081\n}'))).toMatchObject([["a", { env: { PORT: "8080" } }]])
})

it("reads block comments and trailing commas, and leaves what looks like a comment in a string", async () => {
  const text = withEntry('/* one,\n two */ "args": ["http://a/*b*/",],')
  expect(await read(text)).toMatchObject([["a", { command: "x", args: ["http://a/*b*/"] }]])
})

it("reads a config that was copied with its code fence", async () => {
  expect(await read(`\`\`\`json\r\n${withEntry("")}\r\n\`\`\`\r\n`)).toMatchObject([["a", { command: "x" }]])
})

it("passes a number on as it was written", async () => {
  const text = withEntry('"args": [1.10, 123456789012345678, true]')
  expect(await read(text)).toMatchObject([["a", { args: ["1.10", "123456789012345678", "true"] }]])
})

it("reads a Windows path with doubled backslashes, and a script with line breaks", async () => {
  const args = ["C:\\tools\\new", "echo a:\nb"]
  expect(await read(withEntry(`"args": ${JSON.stringify(args)}`))).toMatchObject([["a", { args }]])
})

it.each([
  ["UTF-16LE with a mark", (text: string) => Buffer.from(`\uFEFF${text}`, "utf16le")],
  ["UTF-16LE", (text: string) => Buffer.from(text, "utf16le")],
  ["UTF-16BE with a mark", (text: string) => Buffer.from(`\uFEFF${text}`, "utf16le").swap16()],
  ["UTF-16BE", (text: string) => Buffer.from(text, "utf16le").swap16()]
])("reads %s", async (_, encode) => {
  expect(await read(encode(withEntry('"cwd": "é😀"')))).toMatchObject([["a", { cwd: "é😀" }]])
})

it.each([
  ['"cwd": "a" "args": []', "comma expected on line 3, column 12"],
  ['"env": { "KEY": \'hunter2\' }', "invalid symbol on line 3, column 17"],
  ['"cwd": "C:\\work"', "Write each backslash twice"],
  ['"cwd": "C:\\tools\\new"', "a Windows path with single backslashes"],
  ['"args": ["--root=C:\\\\work\\new"]', "a Windows path with single backslashes"],
  ['"command": "hunter2"', 'the key "command" is given again on line 3'],
  ['"env": { "__proto__": "hunter2" }', '"__proto__" is not allowed']
])("refuses %s with its cause, and quotes no value", async (fields, cause) => {
  const { message } = await read(withEntry(fields)).catch((error) => error)
  expect(message).toContain(cause)
  expect(message).not.toContain("hunter2")
})

it("says that a file of comments names no server", async () => {
  await expect(read("// none yet\n")).rejects.toThrow("names no server")
})
