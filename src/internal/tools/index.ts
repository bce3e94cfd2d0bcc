/** What a tool and a toolkit hold. */
export { define, defineExternal, definePromise, defineWithContext } from "./define.ts"
export {
  alwaysAsk,
  declarationOf,
  type Definition,
  definitionOf,
  failuresOf,
  formOf,
  gated,
  type Handler,
  hasEffects,
  isTool,
  type Judgement,
  type Middleware,
  type NamedCall,
  type Replay,
  rename,
  revise,
  type View,
  type Work,
  wrap
} from "./definition.ts"
export { assemble, everyTool, isToolkit, lookUp, lookUpIgnoringCase, notFound, requireToolkit } from "./lookup.ts"
export { toMedia } from "./media.ts"
export { applyPolicy, judge, type Preset } from "./policy.ts"
export { requireOptions } from "./tool-options.ts"
export { withCarryingMiddleware, withChanges, withMiddleware, withServices } from "./wrappers.ts"
