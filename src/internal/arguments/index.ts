export { decode } from "./decode.ts"
export { defaultLimits, type Limits, parseArguments, widestLimits } from "./parse.ts"
