import { readFileSync } from "node:fs"
import { Effect, Logger } from "effect"

const totals = { passed: 0, failed: 0 }

export const check = async (name: string, body: () => unknown) => {
  try {
    await body()
    totals.passed++
  } catch (error) {
    if (totals.failed++ < 30) console.error(`FAIL ${name}: ${String((error as Error).message).slice(0, 900)}`)
  }
}

export const tally = () => {
  const counts = new Map<string, number>()
  return {
    add: (label: string, n = 1) => void counts.set(label, (counts.get(label) ?? 0) + n),
    get: (label: string) => counts.get(label) ?? 0,
    print: (title: string) => console.log(`${title}: ${[...counts].map(([label, n]) => `${n} ${label}`).join(", ")}`)
  }
}

export const finish = () => {
  console.log(`${totals.passed} passed, ${totals.failed} failed`)
  process.exitCode = totals.failed > 0 || totals.passed === 0 ? 1 : 0
}

export const jsonLines = (path: string): Array<any> =>
  readFileSync(path, "utf8")
    .split("\n")
    .filter((line) => line.trim() !== "")
    .map((line) => JSON.parse(line))

export const run = <A, E>(effect: Effect.Effect<A, E>) =>
  Effect.runPromise(Effect.provide(effect, Logger.remove(Logger.defaultLogger)))
