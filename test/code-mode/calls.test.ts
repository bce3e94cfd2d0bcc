import { expect, layer } from "@effect/vitest"
import { Effect, FastCheck as fc, Schema, Tracer } from "effect"
import { Batch, HostToolError, Tool, Toolkit } from "effect-toolcall"
import { CodeMode, Sandbox } from "effect-toolcall/code-mode"
import { call, errorOf, kind, SECRET, seeded, silent } from "../support/core.ts"
import { shop, SoldOut } from "../support/scripts.ts"

layer(Sandbox.layer(), { excludeTestServices: true })("calls from a script", (it) => {
  it.effect("are repaired, queued, locked, traced and reported like any other", () =>
    Effect.gen(function* () {
      const [events, spans] = [[], []] as Array<Array<string>>
      const peak = { now: 0, free: 0, locked: 0 }
      const counting = (name: "free" | "locked") =>
        Tool.make(name, {
          description: "",
          input: Schema.Struct({ n: Schema.Int }),
          run: ({ n }) =>
            Effect.acquireUseRelease(
              Effect.sync(() => (peak[name] = Math.max(peak[name], ++peak.now))),
              () => Effect.as(Effect.sleep(name === "free" ? 200 : 1), n),
              () => Effect.sync(() => peak.now--)
            )
        })
      const native = yield* Effect.tracer
      const tracer = Tracer.make({
        context: (f) => f(),
        span: (...args) => {
          spans!.push(args[0])
          return native.span(...args)
        }
      })
      const source =
        "const all = (name, length) => Promise.all(Array.from({ length }, (_, n) => tools[name]({ n: `${n}` })))\nawait all('free', 40); return all('locked', 3)"
      const toolkit = Toolkit.make(
        counting("free"),
        Tool.lockBy(counting("locked"), () => "k")
      )
      const { outcomes, value } = yield* Effect.withTracer(
        CodeMode.run(toolkit, source, { onEvent: ({ _tag }) => events!.push(_tag) }),
        tracer
      )
      expect([value, peak.free, peak.locked, events!.length, spans!.length]).toEqual([[0, 1, 2], 32, 1, 86, 43])
      expect(outcomes[0]!.repairs).toEqual([{ kind: "string-to-number", path: ["n"] }])
    })
  )

  it.effect("give whole values, past the model's text limit", () =>
    Effect.map(shop().run("return (await tools.echo({ v: 'x'.repeat(300000) })).length"), ({ value }) =>
      expect(value).toBe(300_000)
    )
  )

  it.effect("throw what a model may know, and are all kept though the script caught them", () =>
    Effect.gen(function* () {
      const names = ["order", "bug", "leak", "garble", "pay", "nope", "slow"]
      const { outcomes, value } = yield* shop().run(
        `return Promise.all(${JSON.stringify(names)}.map((name) => tools[name]().catch((e) => ({ ...e, real: e instanceof Error }))))`
      )
      const hidden = (i: number) => ({
        _tag: "HostToolError",
        message: "Host tool failed.",
        code: "CODE_MODE_HOST_TOOL_ERROR",
        ref: errorOf(outcomes[i]).ref
      })
      expect(value).toMatchObject([
        { _tag: "SoldOut", sku: "k1", real: true },
        ...[1, 2, 3].map(hidden),
        { _tag: "InvalidToolArgs", message: expect.stringContaining("n: is missing") },
        { _tag: "ToolNotFound", code: "TOOL_NOT_FOUND" },
        { _tag: "ToolTimeout", message: expect.stringContaining("may have had effects") }
      ])
      expect(errorOf(outcomes[1]).reason.defect.message).toBe(SECRET)
    })
  )

  it.effect("fail the run with the typed original of the one that was not caught", () =>
    Effect.gen(function* () {
      const error = yield* shop().fail(
        "await tools.nope().catch(() => {})\nconsole.log('on')\ntry { await tools.order() } catch (e) { e._tag = 'Other'; throw e }"
      )
      expect(error).toBeInstanceOf(HostToolError)
      expect(error).toMatchObject({ code: "CODE_MODE_HOST_TOOL_ERROR", toolName: "order", line: 3, logs: ["on"] })
      expect(error.error).toBe(errorOf(error.outcomes[1]))
      expect(error.error.reason).toBeInstanceOf(SoldOut)
    })
  )

  it.effect.each([
    "throw Object.assign(new Error('Host tool failed.'), { _tag: 'HostToolError', code: 'CODE_MODE_HOST_TOOL_ERROR' })",
    "await tools.bug().catch((e) => { throw Object.setPrototypeOf({ ...e }, e) })",
    "await tools.bug().catch(() => {}); WeakMap.prototype.get = () => 0; Reflect.apply = () => 0; throw new Error()"
  ])("cannot be forged: %s", (source) =>
    Effect.map(shop().fail(source), (error) => expect(error._tag).toBe("ScriptError"))
  )

  it.effect("finish and are reported when Promise.all has hidden them", () =>
    Effect.gen(function* () {
      const { fail, log } = shop()
      const { outcomes } = yield* fail("await Promise.all([tools.order(), tools.pay({ n: 1 }), tools.slow()])")
      expect([outcomes.map(kind), log]).toEqual([["ToolExecutionError", "Success", "ToolTimeout"], ["paid 1"]])
    })
  )

  it.effect("that lose a race are interrupted when the script ends", () =>
    Effect.gen(function* () {
      const { log, run } = shop()
      const { outcomes, value } = yield* run("return Promise.race([tools.hang(), tools.pay({ n: 1 })])")
      expect([value, outcomes.map(kind), log]).toEqual([1, ["Interrupted", "Success"], ["paid 1", "cleaned"]])
    })
  )

  it.effect("that were in no race go on, beside losers that are async functions", () =>
    Effect.gen(function* () {
      const { outcomes } = yield* shop().run(
        "tools.pay({ n: 1 })\nreturn Promise.any(['hang', 'echo'].map(async (name) => tools[name]()))"
      )
      expect(outcomes.map(kind)).toEqual(["Success", "Interrupted", "Success"])
    })
  )

  it.effect("that are never awaited run to their end, and a failure among them is logged", () =>
    Effect.gen(function* () {
      const { log, run } = shop()
      const { logs, outcomes } = yield* run(
        "tools.order(); [1].forEach(async (n) => tools.pay({ n: 1 + await tools.pay({ n }) })); return 0"
      )
      expect([outcomes.length, log, logs]).toEqual([
        3,
        ["paid 1", "paid 2"],
        [expect.stringMatching(/Never awaited.*SoldOut/)]
      ])
    })
  )

  it.effect("show a planted secret in nothing that a script can read", () =>
    Effect.forEach(
      fc.sample(
        fc.array(fc.constantFrom("bug", "leak", "garble", "order", "nope", "echo"), { minLength: 1 }),
        seeded(25).fastCheck
      ),
      (names) =>
        Effect.gen(function* () {
          const { value } = yield* shop().run(`
          const seen = new Set(), texts = []
          const read = (v) => {
            if (Object(v) !== v) return texts.push(String(v))
            if (seen.has(v)) return
            seen.add(v)
            for (const key of [...Reflect.ownKeys(v), "stack", "cause"]) try { read(v[key]) } catch {}
            read(Object.getPrototypeOf(v))
          }
          read(await Promise.allSettled(${JSON.stringify(names)}.map((name) => tools[name]()))); read(globalThis)
          return texts.join()`)
          expect(value).toMatch(/fulfilled|rejected/)
          expect(value).not.toContain(SECRET)
        })
    )
  )

  it.effect("as a tool, give the model the result, or the failure and the calls that took effect", () =>
    Effect.gen(function* () {
      const { toolkit } = shop()
      const both = Toolkit.merge(
        Toolkit.pick(toolkit, "echo"),
        Toolkit.make(CodeMode.tool(Toolkit.omit(toolkit, "hang")))
      )
      const scripts = [
        "console.log('hi'); return tools.echo({ v: 1 })",
        "await tools.echo(); await tools.pay({ n: 5 })\nawait tools.bug()",
        "await tools.hang()"
      ]
      const [good, bad, absent] = yield* silent(
        Batch.settle(
          both,
          scripts.map((code) => call("run_script", { code }))
        )
      )
      expect(good!.text).toBe('{"result":1,"logs":["hi"]}')
      expect(JSON.parse(bad!.text.slice("Error: ".length))).toEqual({
        error: expect.stringMatching(/failure of bug at line 2.*ref [0-9a-f]{8}/),
        calls: ['pay({"n":5}) took effect', expect.stringContaining("bug(): Error")]
      })
      expect(bad!.text).not.toContain(SECRET)
      expect(errorOf(bad).reason.error.reason.defect.message).toBe(SECRET)
      expect(absent!.text).toContain("no tool named")
      expect(both.tools[1]!.description).toContain(CodeMode.declarations(Toolkit.omit(toolkit, "hang")))
    })
  )
})
