import { request } from "node:http"
import { createInterface } from "node:readline"
import { PassThrough } from "node:stream"
import type { Client } from "@modelcontextprotocol/client"
import { describe, expect, it, vi } from "@effect/vitest"
import { Effect, Fiber, Schema, Scope } from "effect"
import { Tool, Toolkit } from "effect-toolcall"
import { CodeMode, Sandbox } from "effect-toolcall/code-mode"
import { McpServer } from "effect-toolcall/mcp"
import { act, bank } from "../support/bank.ts"
import { errorOf, SECRET, silent } from "../support/core.ts"
import { type Elicit, official, protocols, textOf, yes } from "../support/mcp.ts"

const hanging = () => {
  const log: Array<string> = []
  const tool = Tool.make("hang", {
    description: "",
    run: () =>
      Effect.suspend(() => {
        log.push("started")
        return Effect.never
      }).pipe(Effect.onInterrupt(() => Effect.sync(() => log.push("interrupted"))))
  })
  return { log, tool, sees: (entry: string) => vi.waitFor(() => expect(log).toContain(entry), 10_000) }
}

describe.each(protocols)("over HTTP, under %s", (protocol) => {
  const using = (
    toolkit: any,
    body: (client: Client, url: string) => Promise<unknown>,
    elicit?: Elicit,
    options: object = {},
    clientOptions?: object
  ) =>
    Effect.gen(function* () {
      const { url } = yield* McpServer.http(toolkit, { port: 0, ...options })
      const client = yield* official(url, protocol, elicit, clientOptions)
      expect(client.getNegotiatedProtocolVersion()).toBe(protocol)
      yield* Effect.promise(() => body(client, url))
    }).pipe(Effect.scoped, Effect.provide(Sandbox.layer({ size: 1 })), silent) as Effect.Effect<void>

  it.live("lists schemas and hints, and gives structured results that the client accepts", () => {
    const make = (name: string, output: any, value: unknown) =>
      Tool.make(name, { description: "d", readOnly: true, output, run: () => Effect.succeed(value) })
    const toolkit = Toolkit.make(
      make("crm.find", Schema.Struct({ at: Schema.Date }), { at: new Date(0), hidden: SECRET }),
      make("a list", Schema.Array(Schema.Number), [1, 2]),
      make("nothing", Schema.Void, undefined),
      make("maybe", Schema.UndefinedOr(Schema.String), undefined),
      bank().pay
    )
    return using(toolkit, async (client) => {
      const { tools } = await client.listTools()
      expect(tools.map((tool) => [tool.name, tool.outputSchema !== undefined, tool.annotations?.readOnlyHint])).toEqual(
        [
          ["crm.find", true, true],
          [expect.stringMatching(/^a_list_\w{6}$/), true, true],
          ["nothing", false, true],
          ["maybe", false, true],
          ["pay", false, false]
        ]
      )
      const results = await Promise.all(tools.slice(0, 4).map(({ name }) => client.callTool({ name })))
      expect(results.map((result) => [result.structuredContent, textOf(result)])).toEqual([
        [{ at: "1970-01-01T00:00:00.000Z" }, '{"at":"1970-01-01T00:00:00.000Z"}'],
        [protocol === "2025-11-25" ? { result: [1, 2] } : [1, 2], "[1,2]"],
        [undefined, "(no output)"],
        [undefined, "(no output)"]
      ])
    })
  })

  it.live("lists no schema that its own result fails, and sends no result that would end the connection", () => {
    const output = Schema.Struct({ hex: Schema.String.pipe(Schema.pattern(/^[a-f]+$/i)), any: Schema.Unknown })
    const tool = Tool.make("hex", {
      description: "",
      input: Schema.Struct({ n: Schema.Int }),
      output,
      run: ({ n }) => Effect.succeed({ hex: "A".repeat(n), any: undefined })
    })
    return using(Toolkit.make(tool), async (client) => {
      await client.listTools()
      expect((await client.callTool(act("hex", 2))).structuredContent).toEqual({ hex: "AA" })
      expect(textOf(await client.callTool(act("hex", 11e6)))).toContain("did run")
    })
  })

  it.live("sends failures as the model's view, and gives the host the typed ones", () => {
    const outcomes: Array<any> = []
    const body = async (client: Client) => {
      const calls = [
        act("bug"),
        act("frozen"),
        { name: "pay", arguments: { n: "x" } },
        { name: "pay", arguments: { n: "5" } }
      ]
      const results = []
      for (const call of calls) results.push(await client.callTool(call))
      expect(results.map((result) => [result.isError, textOf(result)])).toEqual([
        [true, expect.stringContaining("failed unexpectedly")],
        [true, 'Error: {"_tag":"Frozen"}'],
        [true, expect.stringContaining("invalid arguments")],
        [undefined, "5"]
      ])
      expect(JSON.stringify(results)).not.toContain(SECRET)
      expect(errorOf(outcomes[0]).reason.defect.message).toBe(SECRET)
      await expect(client.callTool({ name: "constructor" })).rejects.toMatchObject({ code: -32602 })
    }
    return using(bank().toolkit, body, undefined, { onOutcome: (outcome: unknown) => outcomes.push(outcome) })
  })

  it.live("sends media, and progress that increases and holds nothing meant for the host", () => {
    const tool = Tool.make("work", {
      description: "",
      run: (_, { attach, progress }) =>
        Effect.gen(function* () {
          for (const update of ["reading", { secret: SECRET }, new Error(SECRET), { progress: 5, total: 9 }, 4, 9])
            yield* progress(update)
          yield* attach({ mediaType: "image/png", data: "AAAA" })
          yield* attach({ mediaType: "text/csv", data: new TextEncoder().encode("a,b"), name: "my rows.csv" })
          yield* Effect.sleep(50)
        })
    })
    return using(Toolkit.make(tool), async (client) => {
      const updates: Array<unknown> = []
      const { content } = await client.callTool({ name: "work" }, { onprogress: (update) => updates.push(update) })
      expect(updates).toEqual([
        { progress: 1, message: "reading" },
        { progress: 2 },
        { progress: 3 },
        { progress: 5, total: 9 },
        { progress: 9 }
      ])
      expect(content.slice(1)).toEqual([
        { type: "image", mimeType: "image/png", data: "AAAA" },
        { type: "resource", resource: { uri: "attachment:///my%20rows.csv", mimeType: "text/csv", text: "a,b" } }
      ])
    })
  })

  it.live("a cancel interrupts the handler, and the connection goes on", () => {
    const { sees, tool } = hanging()
    return using(Toolkit.make(tool, bank().look), async (client) => {
      const controller = new AbortController()
      const call = client.callTool({ name: "hang" }, { signal: controller.signal }).catch(() => "cancelled")
      await sees("started")
      controller.abort()
      await sees("interrupted")
      expect([await call, textOf(await client.callTool(act("look")))]).toEqual(["cancelled", "seen"])
    })
  })

  it.live("asks the client for approval, and only a yes runs the call", () => {
    const { effects, toolkit } = bank()
    const answers: Array<any> = [
      yes,
      { action: "decline" },
      { action: "cancel" },
      { action: "accept", content: { approve: false } }
    ]
    const asked: Array<string> = []
    const body = async (client: Client) => {
      const texts = []
      for (const n of [1, 2, 3, 4]) texts.push(textOf(await client.callTool(act("wipe", n))).slice(0, 6))
      expect([texts, effects, asked[0]]).toEqual([
        ["1", "Denied", "Denied", "Denied"],
        ["wipe 1"],
        'Allow wipe to run with {"n":1}?'
      ])
    }
    return using(toolkit, body, (message) => {
      asked.push(message)
      return answers.shift()
    })
  })

  it.live("denies a call that needs approval when the client cannot ask", () => {
    const { effects, toolkit } = bank()
    return using(toolkit, async (client) => {
      expect([textOf(await client.callTool(act("wipe", 1))), effects]).toEqual([
        expect.stringMatching(/^Denied.*cannot ask/),
        []
      ])
    })
  })

  it.live("a script that asks twice on its way repeats nothing", () => {
    const { effects, toolkit } = bank()
    const code =
      "await tools.pay({n:1}); await Promise.all([tools.wipe({n:2}), tools.wipe({n:3})]); return tools.wipe({n:4})"
    const body = async (client: Client) => {
      expect(textOf(await client.callTool({ name: "run_script", arguments: { code } }))).toBe('{"result":4}')
      expect(effects).toEqual(["pay 1", "wipe 2", "wipe 3", "wipe 4"])
    }
    return using(Toolkit.make(CodeMode.tool(toolkit)), body, () => yes)
  })

  it.live("an exclusive call runs alone across requests, and holds up nothing while it waits for approval", () => {
    const { effects, look, wipe } = bank()
    const { sees, tool } = hanging()
    let approve: ((answer: typeof yes) => void) | undefined
    const body = async (client: Client) => {
      const wiped = client.callTool(act("wipe", 1))
      await vi.waitFor(() => expect(approve).toBeDefined(), 10_000)
      const controller = new AbortController()
      client.callTool({ name: "hang" }, { signal: controller.signal }).catch(() => {})
      await sees("started")
      approve!(yes)
      await new Promise((resolve) => setTimeout(resolve, 200))
      expect(effects).toEqual([])
      controller.abort()
      expect(textOf(await wiped)).toBe("1")
    }
    return using(
      Toolkit.make(Tool.exclusive(wipe), look, tool),
      body,
      () => new Promise((resolve) => (approve = resolve))
    )
  })

  it.live("an approval that comes too late runs nothing", () => {
    const { effects, toolkit } = bank()
    const body = async (client: Client) =>
      expect([(await client.callTool(act("wipe", 1))).isError, effects]).toEqual([true, []])
    return using(toolkit, body, () => new Promise((resolve) => setTimeout(resolve, 500, yes)), { approvalTimeout: 20 })
  })

  if (protocol === "2026-07-28")
    it.live("an answer works once, and only for the call that was asked about", () => {
      const { effects, toolkit } = bank()
      const body = async (client: Client) => {
        const send = (params: object): Promise<any> =>
          client.callTool({ ...act("wipe", 1), ...params }, { allowInputRequired: true })
        const inputResponses = { approval_0: yes }
        const { requestState } = await send({ inputResponses })
        const refused = [
          await send({ requestState, inputResponses, arguments: { n: 2 } }),
          await send({ requestState: "guess", inputResponses })
        ]
        expect([refused.map(({ isError }) => isError), effects]).toEqual([[true, true], []])
        const twice = [await send({ requestState, inputResponses }), await send({ requestState, inputResponses })]
        expect([twice.map(({ isError }) => isError), effects]).toEqual([[undefined, true], ["wipe 1"]])
      }
      return using(toolkit, body, () => yes, {}, { inputRequired: { autoFulfill: false } })
    })

  it.scopedLive("closing the server interrupts its calls, and waits for them", () =>
    Effect.gen(function* () {
      const { log, sees, tool } = hanging()
      const outer = yield* Effect.scope
      yield* Effect.scoped(
        Effect.gen(function* () {
          const { url } = yield* McpServer.http(Toolkit.make(tool), { port: 0 })
          const client = yield* Scope.extend(official(url, protocol), outer)
          client.callTool({ name: "hang" }).catch(() => {})
          yield* Effect.promise(() => sees("started"))
        })
      )
      expect(log).toEqual(["started", "interrupted"])
    })
  )
})

describe("the guards of HTTP", () => {
  const initialize = {
    jsonrpc: "2.0",
    id: 1,
    method: "initialize",
    params: { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "t", version: "1" } }
  }
  const status = (url: string, headers: object = {}, body = JSON.stringify(initialize)) =>
    Effect.async<number | undefined>((resume) => {
      const all = { "content-type": "application/json", accept: "application/json, text/event-stream", ...headers }
      request(url, { method: "POST", headers: all }, (response) =>
        resume(Effect.succeed(response.resume().statusCode))
      ).end(body)
    })

  it.scopedLive("refuse a foreign Host or Origin, a large body, a wrong token and an unknown session", () =>
    Effect.gen(function* () {
      const options = { port: 0, token: "t0ken", maxBodyBytes: 1000, allowedHosts: ["tools.example"] }
      const { url } = yield* McpServer.http(bank().toolkit, options)
      const auth = { authorization: "Bearer t0ken" }
      expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/mcp$/)
      expect(
        yield* Effect.all([
          status(url, auth),
          status(url, { ...auth, host: "tools.example:1", origin: "http://localhost:5173" }),
          status(url, { ...auth, host: "other.example" }),
          status(url, { ...auth, origin: "https://other.example" }),
          status(url, { ...auth, origin: "null" }),
          status(url),
          status(url, { authorization: "Bearer t0ke" }),
          status(url, auth, " ".repeat(1001)),
          status(url, { ...auth, "transfer-encoding": "chunked" }, " ".repeat(1001)),
          status(url, auth, "{"),
          status(url, { ...auth, "mcp-session-id": "gone" }),
          status(`${url}x`, auth)
        ])
      ).toEqual([200, 200, 403, 403, 403, 401, 401, 413, 413, 400, 404, 404])
    })
  )

  it.scopedLive("refuse to leave loopback without a token, and name a port in use", () =>
    Effect.gen(function* () {
      const refusal = (options: any) =>
        Effect.map(Effect.flip(McpServer.http(Toolkit.make(), { port: 0, ...options })), (error) => error.message)
      const { url } = yield* McpServer.http(Toolkit.make(), { port: 0 })
      expect(yield* refusal({ host: "0.0.0.0" })).toContain("needs a token")
      expect(yield* refusal({ host: "" })).toContain("needs a token")
      expect(yield* refusal({ token: " " })).toContain("empty")
      expect(yield* refusal({ port: Number(new URL(url).port) })).toContain("EADDRINUSE")
    })
  )
})

it.scopedLive("over stdio, a cancel of request 0 gets no response, and the end of input ends the server", () =>
  Effect.gen(function* () {
    const { log, sees, tool } = hanging()
    const [input, output] = [new PassThrough(), new PassThrough()]
    const ids: Array<unknown> = []
    createInterface(output).on("line", (line) => ids.push(JSON.parse(line).id))
    const send = (message: object) => input.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`)
    const server = yield* Effect.fork(McpServer.stdio(Toolkit.make(tool, bank().look), { streams: { input, output } }))
    yield* Effect.promise(async () => {
      send({
        id: "init",
        method: "initialize",
        params: { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "t", version: "1" } }
      })
      send({ id: 0, method: "tools/call", params: { name: "hang" } })
      await sees("started")
      send({ method: "notifications/cancelled", params: { requestId: 0 } })
      await sees("interrupted")
      send({ id: 1, method: "tools/call", params: { name: "look" } })
      send({ id: 2, method: "tools/call", params: { name: "hang" } })
      await vi.waitFor(() => expect([ids, log.length]).toEqual([["init", 1], 3]), 10_000)
      input.end()
    })
    yield* Fiber.join(server)
    expect([ids, log.at(-1)]).toEqual([["init", 1], "interrupted"])
  })
)
