// Bundles the page, and serves it with the model on one origin.
import { once } from "node:events"
import { readFile } from "node:fs/promises"
import { createServer } from "node:http"
import type { AddressInfo } from "node:net"
import { fileURLToPath } from "node:url"
import { build } from "esbuild"
import { complete } from "./completions.ts"

export interface Site {
  readonly url: string
  readonly close: () => void
}

const inPage = (name: string): string => fileURLToPath(new URL(`../page/${name}`, import.meta.url))

/** Listens on a free port of 127.0.0.1. */
export const serve = async ({ wordMillis }: { readonly wordMillis: number }): Promise<Site> => {
  const { outputFiles } = await build({
    entryPoints: [inPage("main.ts")],
    bundle: true,
    platform: "browser",
    format: "esm",
    minify: true,
    write: false
  })
  const files = new Map([
    ["/", { type: "text/html", body: await readFile(inPage("index.html"), "utf8") }],
    ["/style.css", { type: "text/css", body: await readFile(inPage("style.css"), "utf8") }],
    ["/main.js", { type: "text/javascript", body: outputFiles[0]!.text }]
  ])

  const server = createServer((request, response) => {
    const path = request.url?.split("?")[0] ?? ""
    const file = files.get(path)
    if (request.method === "POST" && path === "/v1/chat/completions") {
      complete(request, response, wordMillis).catch((error: unknown) => {
        console.error(error)
        response.destroy()
      })
    } else if (file === undefined) response.writeHead(404).end()
    else {
      response.setHeader("content-security-policy", "default-src 'self'; img-src data:")
      response.writeHead(200, { "content-type": `${file.type}; charset=utf-8` }).end(file.body)
    }
  })
  await once(server.listen(0, "127.0.0.1"), "listening")
  // A server that listens on a port has an address of this kind.
  const { port } = server.address() as AddressInfo
  return { url: `http://127.0.0.1:${port}/`, close: () => server.close().closeAllConnections() }
}
