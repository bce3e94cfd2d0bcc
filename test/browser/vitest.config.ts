import { defineConfig } from "vitest/config"

// These files do not end in `.test.ts`, so that `npm test` needs no browser.
export default defineConfig({
  test: { include: ["test/browser/*.browser.ts"], testTimeout: 60_000, hookTimeout: 60_000 }
})
