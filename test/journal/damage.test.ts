/** A damaged entry is a clear failure that names the run and the key, and nothing runs because of it. */
import { readFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it, layer } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { Approver } from "effect-toolcall"
import { Agent, Journal } from "effect-toolcall/agent"
import { Sandbox } from "effect-toolcall/code-mode"
import { Durable } from "effect-toolcall/durable"
import { ScriptedModel } from "effect-toolcall/testing"
import { shop } from "../stored/format-1.ts"
import { act, bank } from "../support/bank.ts"
import { scratch } from "../support/cli.ts"
import { call, captureLogs, silent } from "../support/core.ts"
import { query } from "../support/stores.ts"

const stored: Record<string, string> = JSON.parse(
  readFileSync(new URL("../stored/journal-1.json", import.meta.url), "utf8")
)
const answers = {
  "2.0": { _tag: "Approve" },
  "2.1": { _tag: "Result", value: "Oslo" },
  "2.2.1": { _tag: "Approve" }
} as const

const changed = (key: string, fields: object): [string, string] => [
  key,
  JSON.stringify({ ...JSON.parse(stored[key]!), ...fields })
]

const damages: Array<[key: string, value: string]> = [
  ...Object.entries(stored).flatMap(([key, value]) =>
    [value.slice(0, -1), "", "null", "42", "{}", "[]"].map((damaged): [string, string] => [key, damaged])
  ),
  changed("run", { messages: [{ role: "user" }] }),
  changed("step/2", { reply: { calls: "refund", text: "", usage: {} } }),
  changed("step/2", { reply: { calls: [null], text: "", usage: {} } }),
  changed("call/1.0", { json: "{" }),
  changed("call/1.0", { _tag: "Failure" }),
  changed("call/1.1", { error: { _tag: "Other" } }),
  changed("script/2.2/0", { answers: [["0"]] }),
  ["answer/Approval/2.0", '{"_tag":"Result"}'],
  ["answer/External/2.1", '{"_tag":"Approve"}'],
  ["always/refund", "false"],
  ["said/1", "{}"]
]

const resumeFrom = (entries: Map<string, string>, toolkit: ReturnType<typeof shop>["toolkit"]) =>
  Agent.resume({ toolkit, runId: "order-1", answers }).pipe(
    Effect.provide([ScriptedModel.layer(["Done."]), Approver.later]),
    Effect.provideService(Journal, {
      read: () => Effect.succeed([...entries]),
      add: (_, key, value) => Effect.sync(() => !entries.has(key) && entries.set(key, value).has(key))
    })
  )

layer(Sandbox.layer({ size: 1 }), { excludeTestServices: true })("Agent.resume", (it) => {
  it.effect("refuses any damaged entry, and neither runs nor writes anything", () =>
    Effect.gen(function* () {
      const { effects, toolkit } = shop()
      for (const [key, value] of damages) {
        const entries = new Map(Object.entries({ ...stored, [key]: value }))
        const before = new Map(entries)
        const error = yield* Effect.flip(resumeFrom(entries, toolkit))
        expect({ value, error: error.toJSON() }).toMatchObject({
          value,
          error: {
            _tag: "JournalError",
            reason: "Store",
            message: expect.stringContaining(`The entry "${key}" of the run "order-1" is damaged: `)
          }
        })
        expect([effects, entries]).toEqual([[], before])
      }
    })
  )

  it.effect("goes on once the entry is restored, and ignores keys and fields that it does not know", () =>
    Effect.gen(function* () {
      const { effects, toolkit } = shop()
      const entries = new Map([...Object.entries(stored), ["call/1.0", "{"], ["notes", "not JSON"]])
      yield* Effect.flip(resumeFrom(entries, toolkit))
      entries.set(...changed("call/1.0", { audited: true }))
      expect((yield* resumeFrom(entries, toolkit))._tag).toBe("Done")
      expect(effects).toHaveLength(2)
    })
  )
})

const { folder } = scratch()

it.live.each(["input", "call/1.0", "claim/1.0", "request/Approval/1.1"])(
  "a durable run whose %s is damaged is blocked, leaves other runs alone, and goes on once that is restored",
  (key) =>
    Effect.gen(function* () {
      const store = join(folder, `${key.replaceAll("/", "-")}.db`)
      const { effects, toolkit } = bank()
      const job = Durable.batch("bank", toolkit)
      const life = Effect.provide(Durable.layer({ store, jobs: [job] }))
      const entry = `key = '${key}' AND nonce = (SELECT nonce FROM toolcall_runs WHERE id = 'hurt')`
      const message = expect.stringContaining(`The entry "${key}" of the run "hurt" is damaged: `)

      yield* Effect.forEach(["hurt", "sound"], (id, n) =>
        Effect.zipRight(Durable.start(job, id, [call("pay", { n }), call("wipe", { n })]), Durable.untilIdle(id))
      ).pipe(life)
      const [{ value }] = yield* query(store, `SELECT value FROM toolcall_journal WHERE ${entry}`)
      yield* query(
        store,
        `UPDATE toolcall_journal SET value = '{}' WHERE ${entry}`,
        // As after a crash, so that a runner takes the run up by itself.
        "UPDATE toolcall_runs SET status = 'Running', leg = leg + 1 WHERE id = 'hurt'"
      )

      yield* Effect.gen(function* () {
        const failure = { _tag: "StoreError", reason: "Failed", message }
        expect(yield* Effect.flip(Durable.await(job, "hurt"))).toMatchObject(failure)
        expect(yield* Effect.flip(Durable.status("hurt"))).toMatchObject(failure)
        expect(yield* Durable.list({ status: "Blocked" })).toMatchObject([{ runId: "hurt", reason: message }])
        expect((yield* Durable.pending).map(({ runId }) => runId)).toContain("sound")
      }).pipe(life, silent)
      expect(effects).toEqual(["pay 0", "pay 1"])

      yield* query(store, `UPDATE toolcall_journal SET value = '${value}' WHERE ${entry}`)
      yield* Effect.zipRight(
        Durable.answer({ runId: "hurt", id: "1.1" }, { _tag: "Approve" }),
        Durable.await(job, "hurt")
      ).pipe(life)
      expect(effects).toEqual(["pay 0", "pay 1", "wipe 0"])
    })
)

it.live("a damaged request that is due to expire blocks its run, and is left out of what is pending", () =>
  Effect.gen(function* () {
    const store = join(folder, "expiring.db")
    const { effects, toolkit } = bank()
    const { capture, lines } = captureLogs()
    const job = Durable.agent("bank", { toolkit, approvalTimeout: "1 hour" })
    const model = ScriptedModel.layer([{ calls: [act("wipe", 1)] }])
    yield* Effect.gen(function* () {
      yield* Durable.start(job, "hurt", { prompt: "Go" })
      yield* Durable.untilIdle("hurt")
      yield* query(
        store,
        "PRAGMA busy_timeout = 10000",
        "UPDATE toolcall_journal SET value = '[' WHERE key LIKE 'request/%'",
        "UPDATE toolcall_runs SET expires_at = 1"
      )
      expect(yield* capture(Durable.pending)).toEqual([])
      expect(lines).toMatchObject([{ message: expect.stringContaining('"request/Approval/1.0" of the run "hurt"') }])
      expect((yield* Effect.flip(Durable.await(job, "hurt")))._tag).toBe("StoreError")
      expect([yield* Durable.list(), effects]).toMatchObject([[{ status: "Blocked" }], []])
    }).pipe(Effect.provide(Layer.provide(Durable.layer({ store, jobs: [job] }), model)))
  })
)
