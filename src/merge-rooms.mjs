// The build's last step. Each room of dist/internal becomes one file, since Node spends longer on finding and linking a
// small module than on running it.
import { readdirSync, rmSync } from "node:fs"
import { join } from "node:path"
import { rollup } from "rollup"

for (const room of readdirSync("dist/internal")) {
  const folder = join("dist/internal", room)
  const door = join(folder, "index.js")
  const bundle = await rollup({
    input: door,
    external: (specifier) => /^(?:\.\.\/|effect\/)/.test(specifier),
    makeAbsoluteExternalsRelative: false
  })
  await bundle.write({ file: door })
  const merged = readdirSync(folder).filter((file) => file.endsWith(".js") && file !== "index.js")
  for (const file of merged) rmSync(join(folder, file))
}
