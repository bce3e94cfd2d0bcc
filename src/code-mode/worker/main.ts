/** A worker thread. It runs one script at a time, each in a new VM restored from one snapshot. */
import { readFileSync } from "node:fs"
import { createRequire } from "node:module"
import { setTimeout } from "node:timers/promises"
import { parentPort, receiveMessageOnPort, workerData } from "node:worker_threads"
import { defaultLimits, type FromWorker, type ToWorker } from "../protocol.ts"
import { Machine, takeSnapshot } from "./machine.ts"
import { prepare } from "./prepare.ts"

const port = parentPort!
const cancelled: Int32Array = workerData
const post = (message: FromWorker): void => port.postMessage(message)

const wasm = await WebAssembly.compile(
  readFileSync(createRequire(import.meta.url).resolve("quickjs-wasi/quickjs.wasm"))
)
const image = await takeSnapshot(wasm)
let limits = defaultLimits
const restore = (): Promise<Machine> =>
  Machine.restore(image, limits, post, () => running && Atomics.load(cancelled, 0) === 1)

let running = false
let reportIdle = false
let machine = await restore()

/** Falling asleep and waking again takes longer than a quick tool, so a running script looks for its answer first. */
const spinMillis = 0.25

const nextSoon = (): ToWorker | undefined => {
  for (const until = performance.now() + spinMillis; performance.now() < until;) {
    const received = receiveMessageOnPort(port)
    if (received !== undefined) return received.message
  }
  return undefined
}

const handle = async (first: ToWorker): Promise<void> => {
  if (first.type === "start") {
    const resize =
      first.limits.maxMemoryBytes !== limits.maxMemoryBytes || first.limits.maxStackBytes !== limits.maxStackBytes
    limits = first.limits
    if (resize) machine = await restore()
    running = true
    reportIdle = first.reportIdle
  }
  // An answer can cross the end of its run on the way, and is then ignored.
  for (let message: ToWorker | undefined = first; running && message !== undefined;) {
    const end = machine.step(message)
    if (end === undefined) {
      if (reportIdle) post({ type: "idle" })
      message = backlog > 1 ? undefined : nextSoon()
      continue
    }
    running = false
    post(end)
    // The next VM is made ahead of time, after a pause that lets the host have this core.
    await setTimeout(1)
    machine = await restore()
  }
}

let backlog = 0
let queue = Promise.resolve()
port.on("message", (message: ToWorker) => {
  backlog++
  queue = queue
    .then(() => handle(message))
    .then(() => {
      backlog--
    })
})
// Warms the parsers, so that the first scripts are not charged for that.
for (let i = 0; i < 20; i++) prepare("const warm: number = await f({ a: 1 }, [1 + 1])\nreturn warm")
post({ type: "ready" })
