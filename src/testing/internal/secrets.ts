/** The secrets that a check looks for in what a model reads, and keeps out of its own messages. */
import * as Either from "effect/Either"
import * as Encoding from "effect/Encoding"
import * as Redacted from "effect/Redacted"
import type { Outcome } from "../../internal/contract/index.ts"

const inJson = (text: string): string => JSON.stringify(text).slice(1, -1)

/** A message may hold a secret that was cut short. Any piece of this length is taken out. */
const pieceLength = 8

export class Secrets {
  /** Each as it is, as JSON writes it, and as JSON inside JSON does, which is how a script's failure is told. */
  private readonly spellings: ReadonlyArray<string>

  /** Throws a `TypeError` for a secret that every text would hold. */
  constructor(given: ReadonlyArray<string | Redacted.Redacted> = []) {
    const texts: ReadonlyArray<unknown> = Array.isArray(given)
      ? given.map((secret) => (Redacted.isRedacted(secret) ? Redacted.value(secret) : secret))
      : [undefined]
    this.spellings = texts.flatMap((text) => {
      if (typeof text === "string" && text !== "") return [text, inJson(text), inJson(inJson(text))]
      throw new TypeError("`secrets` must be a list of strings or of Redacted strings, none of them empty.")
    })
  }

  areShownBy({ media, text }: Pick<Outcome, "media" | "text">): boolean {
    if (this.spellings.length === 0) return false
    const attached = media.flatMap(({ data, name = "" }) => [
      name,
      Either.getOrElse(Encoding.decodeBase64String(data), () => "")
    ])
    return [text, ...attached].some((shown) => this.spellings.some((secret) => shown.includes(secret)))
  }

  scrub(text: string): string {
    const hidden = new Set<number>()
    for (const secret of this.spellings) {
      const length = Math.min(pieceLength, secret.length)
      for (let at = 0; at + length <= text.length; at++) {
        if (!secret.includes(text.slice(at, at + length))) continue
        for (let offset = 0; offset < length; offset++) hidden.add(at + offset)
      }
    }
    const shownAt = (character: string, at: number): string => {
      if (!hidden.has(at)) return character
      return hidden.has(at - 1) ? "" : "<redacted>"
    }
    return text.split("").map(shownAt).join("")
  }
}
