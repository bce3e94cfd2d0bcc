export { define, defineExternal, definePromise } from "./define.ts"
export {
  type Attempt,
  type Definition,
  definitionOf,
  isTool,
  type Judgement,
  type Middleware,
  rename,
  revise,
  type Work,
  wrap
} from "./definition.ts"
export { assemble, everyTool, isToolkit, lookUp, lookUpIgnoringCase, notFound, requireToolkit } from "./lookup.ts"
export { toMedia } from "./media.ts"
export { applyPolicy, judge } from "./policy.ts"
