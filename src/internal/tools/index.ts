/** What a tool and a toolkit hold. */
export { define, defineExternal, definePromise, defineWithContext } from "./define.ts"
export {
  alwaysAsk,
  type Definition,
  definitionOf,
  gated,
  type Handler,
  isTool,
  type Judgement,
  type Middleware,
  rename,
  revise,
  type View,
  type Work,
  wrap
} from "./definition.ts"
export { assemble, everyTool, isToolkit, lookUp, lookUpIgnoringCase, notFound, requireToolkit } from "./lookup.ts"
export { toMedia } from "./media.ts"
export { applyPolicy, judge, type Preset } from "./policy.ts"
