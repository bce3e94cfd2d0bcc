/** What we read of an Anthropic message, and of the events of its stream. */
import * as Schema from "effect/Schema"
import * as Lenient from "../lenient.ts"

const Block = Lenient.Kept({
  type: Lenient.Text,
  text: Lenient.Text,
  signature: Schema.Unknown,
  id: Lenient.Id,
  name: Lenient.Text,
  input: Schema.Unknown
})

const Message = Lenient.Kept({
  id: Lenient.Id,
  role: Lenient.Optional(Lenient.Text),
  content: Lenient.OptionalList(Block),
  stop_reason: Lenient.Optional(Lenient.Text),
  usage: Lenient.Kept({
    /** Leaves out the tokens that were written to the cache, or read from it. */
    input_tokens: Lenient.Count,
    cache_creation_input_tokens: Lenient.Count,
    cache_read_input_tokens: Lenient.Count,
    output_tokens: Lenient.Count,
    output_tokens_details: Lenient.Struct({ thinking_tokens: Lenient.Count })
  })
})

const Event = Lenient.Struct({
  type: Lenient.Text,
  index: Schema.Unknown,
  message: Lenient.Optional(Message),
  content_block: Lenient.Opaque,
  delta: Lenient.Kept({ type: Lenient.Text, partial_json: Lenient.Text, citation: Schema.Unknown }),
  usage: Lenient.Opaque
})

/** A member of a message's `content`. */
export type Block = typeof Block.Type
/** A whole body. */
export type Message = typeof Message.Type
/** An event of any type. The fields of the other types are empty. */
export type Event = typeof Event.Type

/** Reads a member of `content`. */
export const decodeBlock: (input: unknown) => Block = Lenient.decoder(Block)
/** Reads a body. */
export const decodeMessage: (input: unknown) => Message = Lenient.decoder(Message)
/** Reads an event. */
export const decodeEvent: (input: unknown) => Event = Lenient.decoder(Event)
