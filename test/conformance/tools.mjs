// The tools that the suite's server scenarios call.
import { Effect } from "effect"
import { Tool, Toolkit } from "effect-toolcall"
import { fromJsonSchema } from "effect-toolcall/json-schema"

const image = {
  mediaType: "image/png",
  data: "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
}
const audio = { mediaType: "audio/wav", data: "UklGRiQAAABXQVZFZm10IBAAAAABAAEAQB8AAIA+AAACABAAZGF0YQAAAAA=" }
const file = { mediaType: "text/plain", data: new TextEncoder().encode("A file."), name: "file.txt" }

const attaching = (name, ...attachments) =>
  Tool.fromPromise(name, {
    description: name,
    run: (_, { attach }) => {
      attachments.forEach(attach)
      return "Some text."
    }
  })

export default Toolkit.make(
  attaching("test_simple_text"),
  attaching("test_image_content", image),
  attaching("test_audio_content", audio),
  attaching("test_embedded_resource", file),
  attaching("test_multiple_content_types", image, file),
  Tool.make("test_error_handling", { description: "Fails.", run: () => Effect.fail("on purpose") }),
  Tool.make("test_tool_with_progress", {
    description: "Reports progress.",
    run: (_, call) =>
      Effect.forEach(
        [0, 50, 100],
        (progress) => Effect.zipLeft(call.progress({ progress, total: 100 }), Effect.sleep(50)),
        { discard: true }
      )
  }),
  Tool.fromPromise("json_schema_2020_12_tool", {
    description: "Has a 2020-12 schema.",
    input: fromJsonSchema({
      $schema: "https://json-schema.org/draft/2020-12/schema",
      type: "object",
      $defs: { address: { type: "object", properties: { street: { type: "string" }, city: { type: "string" } } } },
      properties: { name: { type: "string" }, address: { $ref: "#/$defs/address" } },
      additionalProperties: false
    }),
    run: (input) => input
  })
)
