/** A worker thread. It runs one script at a time, each in a new VM restored from one snapshot. */
import { readFileSync } from "node:fs"
import { createRequire } from "node:module"
import { parentPort, workerData } from "node:worker_threads"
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
const restore = (): Promise<Machine> => Machine.restore(image, limits, post, () => Atomics.load(cancelled, 0) === 1)

let machine = await restore()
let running = false

const handle = async (message: ToWorker): Promise<void> => {
  if (message.type === "start") {
    const resize =
      message.limits.maxMemoryBytes !== limits.maxMemoryBytes || message.limits.maxStackBytes !== limits.maxStackBytes
    limits = message.limits
    if (resize) machine = await restore()
    running = true
  }
  // An answer can cross the end of its run on the way.
  if (!running) return
  const end = machine.step(message)
  if (end === undefined) return
  running = false
  post(end)
  // The next VM is made while the host reads this result.
  machine = await restore()
}

let queue = Promise.resolve()
port.on("message", (message: ToWorker) => {
  queue = queue.then(() => handle(message))
})
// Loads the parsers' lazy parts, so that the first script is not charged for them.
prepare("const warm: number = await f(1)\nwarm")
post({ type: "ready" })
