/** The official JSON Schema test suite, through `fromJsonSchema`. */
import assert from "node:assert/strict"
import { readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { Either, Schema } from "effect"
import { fromJsonSchema } from "effect-toolcall/json-schema"
import { check, tally } from "./report.ts"

export const checkSuite = async (folder: string) => {
  for (const draft of ["draft2020-12", "draft7"]) {
    const counts = tally()
    const tests = join(folder, "json-schema-test-suite", "tests", draft)
    for (const file of readdirSync(tests)) {
      for (const { description, schema, tests: cases } of JSON.parse(readFileSync(join(tests, file), "utf8"))) {
        const made = Either.try({ try: () => Schema.is(fromJsonSchema(schema)), catch: String })
        // Only a group that names another host may be left out. Any other refusal counts against us.
        if (
          Either.isLeft(made) &&
          /remote|dialect/.test(made.left) &&
          /localhost:1234|"\$ref":"https?:\/\/json-schema\.org/.test(JSON.stringify(schema))
        ) {
          counts.add("refused as remote", cases.length)
          continue
        }
        for (const { data, description: name, valid } of cases) {
          const right = Either.getOrNull(Either.flatMap(made, (is) => Either.try(() => is(data)))) === valid
          counts.add(right ? "right" : "wrong")
          if (!right) console.log(`  wrong: ${draft}/${file}: ${description}: ${name}`)
        }
      }
    }
    counts.print(`JSON Schema suite, ${draft}`)
    await check(draft, () =>
      assert(counts.get("right") / (counts.get("right") + counts.get("wrong")) >= 0.995, "under 99.5%")
    )
  }
}
