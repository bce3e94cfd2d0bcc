/** Finds calls that a model wrote into its text, and tells them from examples that it quotes. */
import { digest } from "../../internal/base/index.ts"
import type { ToolCall } from "../../internal/contract/index.ts"
import type { Reply } from "../Reply.ts"

/** A call in a reply's text, and where it stands. */
export interface TextCall {
  readonly call: ToolCall
  readonly start: number
  readonly end: number
  /** Nothing but other calls follows it. A model that means a call stops to wait for the result. */
  last: boolean
}

const name = String.raw`["']name["']\s*:\s*["']([^"'\s]{1,200})["']`
const args = String.raw`["'](?:arguments|parameters)["']\s*:`
const nameFirst = new RegExp(String.raw`^\{\s*${name}\s*(?:,\s*${args}|(?=\}$))`)
const argumentsFirst = new RegExp(String.raw`^\{\s*${args}`)
const nameLast = new RegExp(String.raw`,\s*${name}\s*\}$`)

/** The arguments stay text, so that the pipeline applies its own rules to them. */
const readCall = (written: string, position: number, needsArguments: boolean): ToolCall | undefined => {
  const json = written.trim()
  const id = digest(`${position} ${json.length} ${json.slice(0, 512)}`, 9)
  const head = nameFirst.exec(json)
  if (head !== null) {
    if (needsArguments && !head[0].endsWith(":")) return undefined
    const rest = json.slice(head[0].length)
    if (!rest.endsWith("}")) return { id, name: head[1]!, arguments: rest, cutOff: true }
    return { id, name: head[1]!, arguments: head[0].endsWith(":") ? rest.slice(0, -1).trim() : "{}" }
  }
  const opening = argumentsFirst.exec(json)
  const tail = opening === null ? null : nameLast.exec(json.slice(-400))
  return tail === null
    ? undefined
    : { id, name: tail[1]!, arguments: json.slice(opening![0].length, -tail[0].length).trim() }
}

/** In order: fenced code, inline code, reasoning, a quoted line, and a tag straight after a quotation mark; or a call. */
const token =
  /(```|~~~)[^]*?(?:\1|$)|`[^`\n]*`|<think>[^]*?(?:<\/think>|$)|(?<![^\n])>[^\n]*|["'“‘]<tool_call>|<tool_call>([^]*?)(?:<\/tool_call>|$)/g

/** The calls in `text`, in order. */
export const findTextCalls = (text: string): Array<TextCall> => {
  const trimmed = text.trim()
  const opening = /^```(?:json)?/.exec(trimmed)?.[0]
  const whole = readCall(
    opening !== undefined && trimmed.endsWith("```") ? trimmed.slice(opening.length, -3) : trimmed,
    0,
    true
  )
  if (whole !== undefined) return [{ call: whole, start: 0, end: text.length, last: true }]
  if (!text.includes("<tool_call>")) return []

  const found: Array<TextCall> = []
  for (const { 0: all, 2: body, index } of text.matchAll(token)) {
    const call = body === undefined ? undefined : readCall(body, found.length, false)
    if (call !== undefined) found.push({ call, start: index, end: index + all.length, last: false })
  }
  let end = text.length
  for (const each of found.toReversed()) {
    if (text.slice(each.end, end).trim() !== "") break
    each.last = true
    end = each.start
  }
  return found
}

/** The reply, with `textCalls` if its text holds any. */
export const reportTextCalls = (reply: Reply): Reply => {
  const textCalls = findTextCalls(reply.text).map(({ call }) => call)
  return textCalls.length === 0 ? reply : { ...reply, textCalls }
}
