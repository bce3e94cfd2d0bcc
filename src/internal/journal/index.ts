export { replay } from "./recording.ts"
export { decodeStored, NotStored, restore, type Stored } from "./stored-outcome.ts"
