// What the scripted model accepts: the part of a Chat Completions request that it reads, under a provider's rules.
import { Either, Schema } from "effect"

const Call = Schema.Struct({ id: Schema.String, function: Schema.Struct({ name: Schema.String }) })

const Message = Schema.Union(
  Schema.Struct({ role: Schema.Literal("system", "user"), content: Schema.String }),
  Schema.Struct({ role: Schema.Literal("assistant"), tool_calls: Schema.optional(Schema.Array(Call)) }),
  Schema.Struct({ role: Schema.Literal("tool"), tool_call_id: Schema.String, content: Schema.String })
)

const decode = Schema.decodeUnknownEither(Schema.parseJson(Schema.Struct({ messages: Schema.Array(Message) })))

/** A prompt, and the results of the calls that followed it. */
export interface Exchange {
  readonly prompt: string
  readonly results: Array<{ readonly tool: string; readonly text: string }>
}

/** Reads a request's body, or says why it is refused. */
export const readConversation = (body: string): Either.Either<ReadonlyArray<Exchange>, string> =>
  Either.gen(function* () {
    const { messages } = yield* Either.mapLeft(decode(body), ({ message }) => message)
    const exchanges: Array<Exchange> = []
    const open = new Map<string, string>()
    for (const message of messages) {
      if (message.role === "tool") {
        const tool = open.get(message.tool_call_id)
        if (tool === undefined) return yield* Either.left(`The result ${message.tool_call_id} answers no call.`)
        open.delete(message.tool_call_id)
        exchanges.at(-1)?.results.push({ tool, text: message.content })
      } else if (open.size > 0) break
      else if (message.role === "assistant") {
        for (const call of message.tool_calls ?? []) open.set(call.id, call.function.name)
      } else if (message.role === "user") {
        exchanges.push({ prompt: message.content, results: [] })
      }
    }
    if (open.size > 0) return yield* Either.left(`These calls have no result: ${[...open.keys()].join(", ")}.`)
    return exchanges
  })
