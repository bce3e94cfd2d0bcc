export * as McpClient from "./McpClient.ts"
export * as McpServer from "./McpServer.ts"
export * from "./failures.ts"
