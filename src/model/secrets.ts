/** Keeps keys out of messages. Servers quote a wrong key back, and `fetch` quotes a bad header. */
import * as Redacted from "effect/Redacted"

export const reveal = (value: string | Redacted.Redacted): string =>
  (typeof value === "string" ? value : Redacted.value(value)).trim()

/** A placeholder key such as "x" is taken out only where it stands alone, or no message would be left. */
const patternOf = (secret: string): string | RegExp =>
  secret.length < 6 ? new RegExp(`(?<![\\w"])${secret.replace(/\W/g, "\\$&")}(?!\\w)`, "g") : secret

export const scrubber = (hidden: ReadonlyArray<string | Redacted.Redacted | undefined>): ((text: string) => string) => {
  const values = hidden.map((value) => reveal(value ?? "")).filter((value) => value !== "")
  // The words of a value too, since "Bearer abc" can come back as "abc".
  const patterns = values
    .flatMap((value) => [value, ...value.split(/\s+/).filter((word) => word.length >= 8)])
    .map(patternOf)
  return (text) => patterns.reduce<string>((clean, pattern) => clean.replaceAll(pattern, "<redacted>"), text)
}
