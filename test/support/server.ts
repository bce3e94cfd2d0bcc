import { createServer, type IncomingMessage, type ServerResponse } from "node:http"
import type { AddressInfo } from "node:net"
import { json } from "node:stream/consumers"
import { Effect } from "effect"

/** A JSON server on loopback that lives as long as the scope. Gives its URL. */
export const serve = (handle: (body: any, response: ServerResponse, request: IncomingMessage) => unknown) =>
  Effect.acquireRelease(
    Effect.async<ReturnType<typeof createServer>>((resume) => {
      const server = createServer(
        (request, response) =>
          void json(request).then(
            (body) => handle(body, response, request),
            () => response.destroy()
          )
      )
      server.listen(0, "127.0.0.1", () => resume(Effect.succeed(server)))
    }),
    (server) => Effect.sync(() => server.close().closeAllConnections())
  ).pipe(Effect.map((server) => `http://127.0.0.1:${(server.address() as AddressInfo).port}`))
