/** Reads a file, or standard input, in whichever encoding an editor or a shell saved it. */
import { createReadStream } from "node:fs"
import { messageOf, quote } from "../../internal/base/index.ts"
import { CommandError } from "./command.ts"

const maxBytes = 256 * 1024 * 1024

const encodingOf = (bytes: Buffer): string => {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return "utf-16le"
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return "utf-16be"
  // Without a mark, the first character is ASCII, so UTF-16 shows as a zero byte.
  return bytes[0] === 0 ? "utf-16be" : bytes[1] === 0 ? "utf-16le" : "utf-8"
}

/** `what` names the input in messages. */
export const readInput = async ([path, ...more]: ReadonlyArray<string>, what: string): Promise<string> => {
  if (more.length > 0) throw new CommandError("usage", `Give one ${what} file at a time.`)
  if (path === undefined && process.stdin.isTTY) {
    throw new CommandError("usage", `Name a ${what} file, or pipe a ${what} in. To paste one, give - as the file.`)
  }
  const fromStdin = path === undefined || path === "-"
  const refuse = (why: string): CommandError =>
    new CommandError("input", `Cannot read ${fromStdin ? "standard input" : quote(path)}: ${why}`)
  const chunks: Array<Buffer> = []
  let size = 0
  try {
    for await (const chunk of fromStdin ? process.stdin : createReadStream(path)) {
      size += chunk.length
      if (size > maxBytes) break
      chunks.push(chunk)
    }
  } catch (error) {
    const reasons: Record<string, string> = { ENOENT: "there is no such file.", EISDIR: "it is a folder." }
    throw refuse(reasons[Object(error).code] ?? messageOf(error))
  }
  if (size > maxBytes) throw refuse("it is over the limit of 256 MiB.")
  const bytes = Buffer.concat(chunks)
  const encoding = encodingOf(bytes)
  try {
    // Guessing a legacy code page could hand a tool the wrong name or path.
    return new TextDecoder(encoding, { fatal: true }).decode(bytes)
  } catch {
    throw refuse(`it is not valid ${encoding.toUpperCase()}. Save it as UTF-8.`)
  }
}
