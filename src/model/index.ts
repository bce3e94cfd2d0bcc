export { classify } from "./classify.ts"
export { type Advice, withRetries } from "./retry.ts"
export { reveal } from "./secrets.ts"
export { scopedSignal, within } from "./waiting.ts"
