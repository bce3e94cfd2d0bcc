// The scripted model as a streaming Chat Completions endpoint.
import { randomUUID } from "node:crypto"
import type { IncomingMessage, ServerResponse } from "node:http"
import { text } from "node:stream/consumers"
import { setTimeout } from "node:timers/promises"
import { Either } from "effect"
import { readConversation } from "./conversation.ts"
import { decide } from "./model.ts"

/** Answers one request, waiting `wordMillis` before each word so that a person can follow. */
export const complete = async (
  request: IncomingMessage,
  response: ServerResponse,
  wordMillis: number
): Promise<void> => {
  const conversation = readConversation(await text(request))
  if (Either.isLeft(conversation)) {
    const error = { type: "invalid_request_error", message: conversation.left }
    response.writeHead(400, { "content-type": "application/json" }).end(JSON.stringify({ error }))
    return
  }
  const turn = decide(conversation.right)
  const send = (delta: object, finish_reason: string | null = null): void => {
    const chunk = { object: "chat.completion.chunk", choices: [{ index: 0, delta, finish_reason }] }
    response.write(`data: ${JSON.stringify(chunk)}\n\n`)
  }

  response.writeHead(200, { "content-type": "text/event-stream" })
  send({ role: "assistant" })
  for (const content of turn.text.split(/(?= )/)) {
    await setTimeout(wordMillis)
    if (response.destroyed) return
    send({ content })
  }
  turn.calls.forEach(({ input, name }, index) => {
    const call = { index, id: randomUUID(), type: "function", function: { name, arguments: JSON.stringify(input) } }
    send({ tool_calls: [call] })
  })
  send({}, turn.calls.length > 0 ? "tool_calls" : "stop")
  response.end("data: [DONE]\n\n")
}
