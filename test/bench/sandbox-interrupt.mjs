import assert from "node:assert/strict"
import { monitorEventLoopDelay } from "node:perf_hooks"
import { setTimeout as sleep } from "node:timers/promises"
import { Exit, Fiber, ManagedRuntime } from "effect"
import { CodeMode, Sandbox, Toolkit } from "./library.mjs"
import { heading, row } from "./measure.mjs"

const runtime = ManagedRuntime.make(Sandbox.layer())
const scripts = {
  "A busy loop": "for (;;) {}",
  "A slow regular expression": "/^(a+)+$/.test('a'.repeat(50) + '!')",
  "A loop of slow built-ins": "const a = Array(1e6).fill(0); for (;;) a.includes(1)"
}

heading("Interrupting a script, worst of 7, ms", "Script", "Time to stop", "Longest stall of the host")
for (const [name, source] of Object.entries(scripts)) {
  const stalls = monitorEventLoopDelay({ resolution: 1 })
  let worst = 0
  for (let round = 0; round < 7; round++) {
    assert.equal((await runtime.runPromise(CodeMode.run(Toolkit.make(), "1"))).value, 1)
    stalls.enable()
    const fiber = runtime.runFork(CodeMode.run(Toolkit.make(), source))
    await sleep(600)
    const start = performance.now()
    assert(Exit.isInterrupted(await runtime.runPromise(Fiber.interrupt(fiber))))
    worst = Math.max(worst, performance.now() - start)
  }
  stalls.disable()
  row(name, worst, stalls.max / 1e6)
}
await runtime.dispose()
