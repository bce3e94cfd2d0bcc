/** Builds a Chat Completions body from its chunks. */
import type { Reply } from "../../Reply.ts"
import { type Assembler, fields, type Fields, keep, records, severalReplies, throwIfError } from "../body.ts"
import { CallDrafts } from "./calls.ts"
import { mergeInto } from "./merge.ts"
import { isEchoed, readChat } from "./reply.ts"

export class ChatAssembler implements Assembler {
  private readonly head: Fields = {}
  private readonly message: Fields = {}
  private readonly calls = new CallDrafts()
  private known = false
  private reason: unknown
  private finishedId: unknown

  push(chunk: Fields): boolean {
    const usage = chunk["usage"] ?? fields(chunk["x_groq"])["usage"]
    if (usage) this.head["usage"] = usage
    if (!Array.isArray(chunk["choices"])) return false
    this.head["id"] ||= chunk["id"]
    this.head["created"] ||= chunk["created"]
    const choice = records(chunk["choices"]).find(({ index }) => !Number(index))
    if (choice === undefined) return this.known
    throwIfError(choice)
    const delta = fields(choice["delta"] ?? (this.known ? undefined : choice["message"]))
    const calls = records(delta["tool_calls"])
    if (calls.length === 0 && delta["function_call"]) calls.push({ function: delta["function_call"] })
    // Some servers finish every chunk, and some change the id on every chunk. Only a new reply does both at once.
    if (this.reason && chunk["id"] !== this.finishedId && (calls.length > 0 || delta["content"])) throw severalReplies()

    mergeInto(
      this.message,
      keep(delta, (key) => key === "content" || key === "refusal" || isEchoed(key))
    )
    for (const call of calls) this.calls.push(call)
    if (choice["finish_reason"] || (choice["message"] && !this.known)) {
      this.reason = choice["finish_reason"] || "stop"
      this.finishedId = chunk["id"]
    }
    return (this.known = true)
  }

  finish(): Reply {
    const message = { ...this.message, tool_calls: this.calls.finish() }
    return readChat({ ...this.head, choices: [{ message, finish_reason: this.reason }] }, !this.reason)!
  }
}
