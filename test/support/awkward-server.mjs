// An MCP server of 2025-11-25, written without the SDK so that it can misbehave. It logs each call to the file in LOG.
import { appendFileSync } from "node:fs"
import { createInterface } from "node:readline"

const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`)
const tool = (name, more) => ({ name, inputSchema: { type: "object" }, ...more })
const text = (words) => [{ type: "text", text: words }]
const outputSchema = { type: "object", properties: { n: { type: "string" } }, required: ["n"] }

const pages = [
  [
    tool("full", { outputSchema }),
    tool("misshapen", { outputSchema }),
    tool("sloppy", {
      description: null,
      inputSchema: { required: null },
      outputSchema: { type: "array" },
      annotations: { readOnlyHint: null }
    }),
    tool("broken", { description: 5 }),
    tool("claims", { annotations: { readOnlyHint: true } })
  ],
  [tool("remote", { inputSchema: { type: "object", properties: { a: { $ref: "https://schemas.invalid/a" } } } })],
  ["full", "die", "grow", "late", "refuse", "summary"].map((name) => tool(name))
]
const results = {
  sloppy: {
    isError: null,
    structuredContent: null,
    content: [
      { type: "text", text: "done", annotations: null },
      { type: "hologram" },
      { type: "image", mimeType: "image/png", data: "data:image/png;base64,AAAA" }
    ]
  },
  full: { isError: true, content: text("disk full"), structuredContent: { n: 0 } },
  misshapen: { content: [], structuredContent: { n: 0 } },
  summary: {
    content: [...text("2 more rows are hidden"), { type: "image", mimeType: "png", data: "AAAA" }],
    structuredContent: { rows: [1] }
  }
}

if (process.env.STAY) {
  process.on("SIGTERM", () => {
    appendFileSync(process.env.LOG, "ended")
    return process.exit()
  })
  setInterval(() => {}, 1000)
}

createInterface(process.stdin).on("line", (line) => {
  const { id, method, params } = JSON.parse(line)
  if (method === "notifications/cancelled") {
    appendFileSync(process.env.LOG, "cancelled\n")
    return send({ id: params.requestId, result: { content: text("too late") } })
  }
  if (id === undefined) return
  if (method === "initialize") {
    const serverInfo = { name: "awkward", version: "1" }
    return send({
      id,
      result: { protocolVersion: "2025-11-25", capabilities: { tools: { listChanged: true } }, serverInfo }
    })
  }
  if (method === "tools/list") {
    const page = [undefined, "", "last"].indexOf(params?.cursor)
    return send({ id, result: { tools: pages[page], nextCursor: ["", "last"][page] } })
  }
  if (method !== "tools/call") return send({ id, error: { code: -32601, message: "Method not found" } })
  appendFileSync(process.env.LOG, `${params.name}\n`)
  if (params.name === "die") process.exit(1)
  if (params.name === "late")
    return send({ method: "notifications/progress", params: { ...params._meta, progress: 1 } })
  if (params.name === "refuse") return send({ id, error: { code: -32602, message: "a must be even" } })
  if (params.name === "grow") {
    pages[2].push(tool("grown"))
    send({ method: "notifications/tools/list_changed" })
  }
  send({ id, result: results[params.name] ?? { content: text("ok") } })
})
