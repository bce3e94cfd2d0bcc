import { digest } from "../../internal/base/index.ts"
import type { ToolCall } from "../../internal/contract/index.ts"

/**
 * A provider's call as ours.
 *
 * `seed` is the reply's own id, so a generated id is the same each time that one reply is parsed, and differs between
 * replies. `ended` says that the provider got to the end of the call; only then do blank arguments mean `{}`.
 */
export const toCall = (
  call: { id: string; name: string; arguments: unknown },
  seed: string,
  ended: boolean
): ToolCall => {
  const given = call.arguments ?? ""
  const text = typeof given === "string" ? given.trim() : undefined
  const id = call.id || digest(`${seed} ${call.name} ${text?.slice(0, 256) ?? ""}`.slice(0, 1024), 9)
  if (ended) return { id, name: call.name, arguments: text === "" ? "{}" : given }
  // Text that closes an object with something in it can have no more to come. `{}` can be a placeholder.
  const closed = text !== undefined && text.endsWith("}") && !/^\{\s*\}$/.test(text)
  return { id, name: call.name, arguments: given, ...(closed ? {} : { cutOff: true }) }
}
