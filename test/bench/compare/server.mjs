// The scripted model. It speaks Chat Completions, and Responses because @effect/ai-openai has nothing else.
import { once } from "node:events"
import { createServer } from "node:http"
import { text } from "node:stream/consumers"

export const answer = "All done."

const textOf = (content) => (Array.isArray(content) ? content.map((part) => part.text).join("") : content)

const chat = {
  read: ({ messages }) => ({
    calls: messages.flatMap((message) => message.tool_calls ?? []).map(({ id }) => id),
    results: messages.filter(({ role }) => role === "tool").map((m) => [m.tool_call_id, textOf(m.content)])
  }),
  write: (id, calls) => ({
    id: `chatcmpl-${id}`,
    object: "chat.completion",
    created: 1,
    model: "scripted",
    choices: [
      {
        index: 0,
        finish_reason: calls ? "tool_calls" : "stop",
        message: {
          role: "assistant",
          content: calls ? null : answer,
          tool_calls: calls?.map(({ id, ...call }) => ({ id, type: "function", function: call }))
        }
      }
    ],
    usage: { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 }
  })
}

const responses = {
  read: ({ input }) => ({
    calls: input.filter(({ type }) => type === "function_call").map((item) => item.call_id),
    results: input.filter(({ type }) => type === "function_call_output").map((i) => [i.call_id, textOf(i.output)])
  }),
  write: (id, calls) => ({
    id: `resp_${id}`,
    object: "response",
    created_at: 1,
    status: "completed",
    model: "scripted",
    output: calls?.map(({ id: call_id, ...call }, i) => ({
      type: "function_call",
      id: `fc_${id}_${i}`,
      call_id,
      status: "completed",
      ...call
    })) ?? [
      {
        type: "message",
        id: `msg_${id}`,
        role: "assistant",
        status: "completed",
        content: [{ type: "output_text", text: answer, annotations: [] }]
      }
    ],
    error: null,
    incomplete_details: null,
    instructions: null,
    metadata: null,
    temperature: null,
    top_p: null,
    parallel_tool_calls: true,
    tools: [],
    tool_choice: "auto"
  })
}

const formats = { "chat/completions": chat, responses }

export async function startServer() {
  const trials = []
  const server = createServer(async (request, response) => {
    const [, trial, route] = /^\/(\d+)\/(.*)/.exec(request.url)
    const { replies, requests } = trials[trial]
    const body = await text(request)
    const reply = replies[requests.length]
    requests.push({ body, ...formats[route].read(JSON.parse(body)) })
    const failed = typeof reply === "number"
    response.writeHead(failed ? reply : 200, { "content-type": "application/json", "retry-after-ms": "10" })
    response.end(
      JSON.stringify(
        failed
          ? { error: { type: "server_error", message: "Try again." } }
          : formats[route].write(requests.length, reply)
      )
    )
  })
  await once(server.listen(0, "127.0.0.1"), "listening")
  const origin = `http://127.0.0.1:${server.address().port}`
  return {
    origin,
    /**
     * A reply is a list of calls or an HTTP status, and after the last one the model answers. Each script has its own
     * path, so that a run that was given up on cannot disturb the next.
     */
    script(replies) {
      const requests = []
      return { url: `${origin}/${trials.push({ replies, requests }) - 1}`, requests }
    }
  }
}
