/** Who runs when, and for how long. */
export { Group, type GroupOptions } from "./group.ts"
export { withLocks } from "./locks.ts"
export { CallQueue, type Needs } from "./queue.ts"
export { StopSwitch } from "./stop-switch.ts"
export { type Applied, supervise, type Supervised, superviseSchema, type Supervisor } from "./supervise.ts"
export { currentSurroundings, launch, setAlarm, sharingTasks, type Surroundings } from "./surroundings.ts"
export type { Ticket } from "./ticket.ts"
