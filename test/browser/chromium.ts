import { existsSync } from "node:fs"
import { delimiter, join } from "node:path"
import { type Browser, chromium } from "playwright-core"

const onPath = (): string | undefined =>
  (process.env["PATH"] ?? "")
    .split(delimiter)
    .flatMap((folder) => ["chromium", "chromium-browser"].map((name) => join(folder, name)))
    .find((path) => existsSync(path))

/** Starts the machine's own Chromium, headless, and keeps it from calling home. */
export const launch = (): Promise<Browser> => {
  const executablePath = process.env["CHROMIUM"] || onPath()
  if (executablePath === undefined) throw new Error("No chromium is on PATH. Install it, or set CHROMIUM to its path.")
  return chromium.launch({
    executablePath,
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--no-first-run",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync"
    ]
  })
}
