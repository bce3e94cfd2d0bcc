/** The failures of an MCP client or server. */
import * as Data from "effect/Data"
import * as Schema from "effect/Schema"

/** A server could not be started, reached or listed, or ours could not listen. The message is for the host. */
export class McpStartFailed extends Data.TaggedError("McpStartFailed")<{
  readonly message: string
  readonly cause?: unknown
}> {
  readonly code = "MCP_START_FAILED"
}

/** The server answered a call with `isError`, or with a JSON-RPC error. The model reads it. */
export class McpToolError extends Schema.TaggedError<McpToolError>()("McpToolError", {
  message: Schema.String,
  /** Present for a JSON-RPC error. */
  rpcCode: Schema.optional(Schema.Number)
}) {
  readonly code = "MCP_TOOL_ERROR"
}

/** The server died or gave no usable answer. The model reads the fixed `message`, and `cause` is for the host. */
export class McpDisconnected extends Schema.TaggedError<McpDisconnected>()("McpDisconnected", {
  message: Schema.String,
  /** If true, the call may have had effects. */
  sent: Schema.Boolean
}) {
  readonly code = "MCP_DISCONNECTED"
}
