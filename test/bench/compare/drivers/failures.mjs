// The part that the drivers' programs share: the failures, and a tool body that can end in any of them.

export const effectFailures = (tags) => `
import { Effect, Schema } from "effect"
${tags.map((tag) => `class ${tag} extends Schema.TaggedError<${tag}>()("${tag}", {}) {}`).join("\n")}
const failure = Schema.Union(${tags.join(", ")})
const run = () => Effect.gen(function* () {
  ${tags.map((tag) => `if (Math.random() < 0.1) return yield* new ${tag}()`).join("\n")}
  return "ordered"
})`

export const thrownFailures = (tags) => `
import { z } from "zod"
${tags.map((tag) => `class ${tag} extends Error { readonly _tag = "${tag}" }`).join("\n")}
const run = async () => {
  ${tags.map((tag) => `if (Math.random() < 0.1) throw new ${tag}()`).join("\n")}
  return "ordered"
}`
