/** Keeps keys out of messages. Servers quote a wrong key back, and `fetch` quotes a bad header. */
import * as Redacted from "effect/Redacted"
import { oneLine } from "../internal/base/index.ts"

/** A key, or the value of a header that holds one. */
export type Secret = string | Redacted.Redacted

/** A secret's text, less the white space that a file or a shell may have added. */
export const reveal = (secret: Secret): string => (typeof secret === "string" ? secret : Redacted.value(secret)).trim()

const redacted = "<redacted>"

/** A key that we were not told of is known by its looks: a vendor's prefix, a bearer token, or a URL's password. */
const keyLike =
  /\b(?:sk-|gsk_|xai-|AIza)[\w-]{8,}|(?<=\bBearer )(?!(?:auth|authentication|token)\s)[^\s"\\]+|(?<=:\/\/)[^\s/@"]+(?=@)/g

/** A placeholder key such as "x" is taken out only where it stands alone, or no message would be left. */
const patternOf = (secret: string): string | RegExp =>
  secret.length < 6 ? new RegExp(`(?<![\\w"])${secret.replace(/\W/g, "\\$&")}(?!\\w)`, "g") : secret

/** The text without `secrets`. Cut a text only after this. */
export const withoutSecrets = (text: string, secrets: ReadonlyArray<Secret>): string =>
  secrets
    .map(reveal)
    .filter((secret) => secret !== "")
    // The words of a value too, since "Bearer abc" can come back as "abc".
    .flatMap((secret) => [secret, ...secret.split(/\s+/).filter((word) => word.length >= 8)])
    .reduce((clean, secret) => clean.replaceAll(patternOf(secret), redacted), text)

/** The same, and without anything else that looks like a key. */
export const scrub = (text: string, secrets: ReadonlyArray<Secret>): string =>
  withoutSecrets(text, secrets).replace(keyLike, redacted)

/** `fetch` quotes the whole of a value that it refuses as a header, whatever that looks like. */
const refusedHeader = /^([^"]*)"[^]*"(?= is an invalid header)/

/** Another's words as one scrubbed line of at most `maxChars`, fit for the message of an error. */
export const safeLine = (text: string, secrets: ReadonlyArray<Secret>, maxChars = 500): string =>
  oneLine(scrub(text.replace(refusedHeader, `$1${redacted}`), secrets), maxChars)
