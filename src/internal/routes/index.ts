/** Many calls at once. Every route enters the pipeline through `intake.ts`. */
export { runAll } from "./all.ts"
export { normalise } from "./arrivals.ts"
export { type FinishedBatch, launchBatch, runCalls } from "./batch.ts"
export { callDirectly } from "./direct.ts"
export { concludeList } from "./members.ts"
export { type OpenCalls, openCalls } from "./open-calls.ts"
export { recover } from "./recover.ts"
export { startBatch } from "./start.ts"
