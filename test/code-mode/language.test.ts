import { expect, layer } from "@effect/vitest"
import { Effect, FastCheck as fc } from "effect"
import { Sandbox } from "effect-toolcall/code-mode"
import { seeded } from "../support/core.ts"
import { shop } from "../support/scripts.ts"

const { fail, run } = shop()

layer(Sandbox.layer(), { excludeTestServices: true })("scripts", (it) => {
  it.effect.each([
    "return await tools.echo({ v: 3 })",
    "```ts\nconst n: number = await tools.echo<number>({ v: 3 })\nreturn n\n```",
    "async () => tools.echo({ v: 3 })",
    "async (tools) => { return tools.echo({ v: 3 }) };",
    "(async () => 3)()",
    "async function run() { return helper() + 1 }\nfunction helper() { return 2 }",
    "const N = 3\nconst go = async () => N",
    "export default async function main() { return 3 }\nconsole.log(1)",
    "async function () { return 3 }",
    "try { await tools.order() } catch (error) { return (await tools.echo({ v: [error, null] }))[0].sku.length + 1 }",
    "export default async function main() { return three() }\nfunction three() { return 3 }",
    "export const a = 1\nexport default a + 2",
    "async function main() { return 3 }\nfunction helper() {}",
    "const a = 1\na + 2 // the answer",
    "enum E { A = 3 }\nclass P { constructor(public n: E) {} }\nnew P(E.A).n",
    "\uFEFFconst a = 3\r\nreturn a\r\n",
    'import type { X } from "y"\nreturn Object.keys(tools).indexOf("bug")'
  ])("accepts %j", (source) => Effect.map(run(source), ({ value }) => expect(value).toBe(3)))

  it.effect.each([
    ["```js\ninterface A {\n  b: 1\n}\nconst a: any = null\na.b.c\n```", "Threw", 6, "at line 6: a.b.c"],
    ["const a = 1\nconst b = (;", "Syntax", 2, "at line 2: const b = (;"],
    ["let a\nlet a", "Syntax", 2, "SyntaxError"],
    ["})(); (() => {", "Syntax", 1, "SyntaxError"],
    ["await 0\nthrow new Error('mine')", "Threw", 2, "Error: mine"],
    ["throw null", "Threw", undefined, "null"],
    ["\nnamespace A { export const b = 1 }", "Syntax", 2, "namespace"],
    ["import fs from 'fs'\nfs.a", "Syntax", 1, "`console` and `tools`"],
    ["await import('fs')", "Threw", undefined, "`console` and `tools`"],
    ...["fetch('x')", "require('fs')", "process.env", "setTimeout(() => {})"].map((source) => [
      source,
      "Threw",
      1,
      "`console` and `tools`"
    ]),
    ["await new Promise(() => {})", "Stalled", undefined, "nothing can ever settle"],
    ["return { a: new Map() }", "ResultNotJson", undefined, 'a Map at "a"'],
    ["function a() {}\nfunction b() {}", "Syntax", undefined, "only defines functions"],
    ["await tools.echo({ v: () => 1 })", "Threw", 1, "a function"],
    ["return [new Uint8Array(1)]", "ResultNotJson", undefined, "Uint8Array"],
    ["return [NaN]", "ResultNotJson", undefined, "NaN"],
    ["return { a: tools.echo() }", "ResultNotJson", undefined, "Await it first"],
    ["await tools.echo({ v: new Set() })", "Threw", 1, "a Set"]
  ] as Array<[string, string, number | undefined, string]>)("explains %j", ([source, reason, line, message]) =>
    Effect.map(fail(source), (error) =>
      expect([error._tag, error.reason, error.line, error.message]).toEqual([
        "ScriptError",
        reason,
        line,
        expect.stringContaining(message)
      ])
    )
  )

  it.effect("captures the console, also of a script that fails", () =>
    Effect.map(fail("console.log('a', 1, { b: [2n] }); console.warn(new Set([1])); throw 1"), ({ logs }) =>
      expect(logs).toEqual(['a 1 {"b":["2"]}', "[warn] [1]"])
    )
  )

  it.effect("keeps neither a global nor a changed prototype for the next run, and draws new random numbers", () =>
    Effect.gen(function* () {
      const source =
        "const seen = [typeof kept, typeof [].kept]; kept = Array.prototype.kept = 1; return [seen, Math.random()]"
      const values = (yield* Effect.replicateEffect(run(source), 6)).map(({ value }) => value as [unknown, number])
      expect(values.map(([seen]) => seen)).toEqual(values.map(() => ["undefined", "undefined"]))
      expect(new Set(values.map(([, random]) => random).filter((random) => random >= 0 && random < 1)).size).toBe(6)
    })
  )

  it.effect("has the host's time, and no way to the host", () =>
    Effect.gen(function* () {
      const before = Date.now()
      const { value }: any = yield* run(
        "return [Date.now(), tools.echo.constructor('return typeof process')(), Object.keys(globalThis).filter((key) => /host|call/i.test(key))]"
      )
      expect([value[0] >= before, value[1], value[2]]).toEqual([true, "undefined", []])
    })
  )

  it.effect("passes JSON values through a tool and back unchanged", () =>
    Effect.forEach(
      fc.sample(fc.array(fc.jsonValue({ stringUnit: "binary" }), { minLength: 8 }), seeded(40).fastCheck),
      (values) => {
        const json = JSON.stringify([
          ...values.filter((value) => !/\d{16}[,\]}]|__proto__/.test(JSON.stringify([value]))),
          "\0\ud83d\u2028"
        ])
        return Effect.map(run(`return tools.echo({ v: JSON.parse(${JSON.stringify(json)}) })`), ({ value }) =>
          expect(value).toEqual(JSON.parse(json))
        )
      }
    )
  )
})
