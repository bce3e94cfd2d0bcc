/** Loads code that imports optional peers. */
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"

/** The message says what to install. */
export class MissingPeer extends Error {
  override readonly name = "MissingPeer"
}

/** `packages` is what `npm install` needs, with versions: the `latest` of some is for another major of Effect. */
export const withPeers = <A>(feature: string, packages: string, load: () => Promise<A>): Effect.Effect<A> =>
  Effect.promise(() =>
    load().catch((cause: unknown) => {
      if (!Predicate.hasProperty(cause, "code") || cause.code !== "ERR_MODULE_NOT_FOUND") throw cause
      throw new MissingPeer(`${feature} needs packages that are not installed. Run: npm install ${packages}`, { cause })
    })
  )
