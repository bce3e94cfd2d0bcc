/** The machinery of `checkToolkit` and `checkRun`. */
export { withBoundedFilters } from "./filters.ts"
export { checkLoosely } from "./loose.ts"
export { Patience } from "./patience.ts"
export { type Failed, findSmallest, RunCheck } from "./run-check.ts"
export { Secrets } from "./secrets.ts"
export { checkStrictly, type Shown } from "./strict.ts"
