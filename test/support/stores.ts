import { randomUUID } from "node:crypto"
import { join } from "node:path"
import { pathToFileURL } from "node:url"
import { SqlClient } from "@effect/sql"
import { LibsqlClient } from "@effect/sql-libsql"
import { PgClient } from "@effect/sql-pg"
import { Effect, Redacted } from "effect"

/** Set by `npm run test:postgres`, under which the tests of durable runs use that server in place of SQLite. */
export const postgres = process.env["TEST_POSTGRES"]

export const query = (store: string, ...statements: Array<string>): Effect.Effect<Array<any>> =>
  Effect.flatMap(SqlClient.SqlClient, (sql) => Effect.forEach(statements, (statement) => sql.unsafe(statement))).pipe(
    Effect.map((results) => [...results.at(-1)!]),
    Effect.provide(
      store.startsWith("postgres")
        ? PgClient.layer({ url: Redacted.make(store) })
        : LibsqlClient.layer({ url: pathToFileURL(store).href, intMode: "string" })
    ),
    Effect.orDie
  )

export const freshStore = (folder: string): Effect.Effect<string> =>
  Effect.suspend(() => {
    const name = `t${randomUUID().replaceAll("-", "")}`
    if (postgres === undefined) return Effect.succeed(join(folder, `${name} #1.db`))
    return Effect.as(query(`${postgres}/postgres`, `CREATE DATABASE ${name}`), `${postgres}/${name}`)
  })
