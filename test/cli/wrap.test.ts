import { expect, it } from "vitest"
import { wrap } from "../../src/cli/execute/wrap.ts"

it.each([
  ["breaks between words", "one two three", ["one two", "three"]],
  ["starts no line with the space that ended a full one", "12345678 12345678 a", ["12345678", "12345678", "a"]],
  ["breaks a word that is too long", "abcdefghij", ["abcdefgh", "ij"]],
  ["counts a wide character as two columns", "日本語日本語", ["日本語日", "本語"]],
  ["keeps indents and empty lines", "{\n\n  a\n}", ["{", "", "  a", "}"]],
  ["counts an escape as the text that it is shown as", "\u001b[31m", ["\\u001b[3", "1m"]]
])("wrapping %s", (_, text, lines) => expect(wrap(text, 8)).toEqual(lines))
