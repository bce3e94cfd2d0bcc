/** What a model reads of a script's end. It is for the command line, and no part of the package's exports. */
export { failureView, resultView } from "./internal/tool.ts"
