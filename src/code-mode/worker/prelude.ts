/**
 * The code that runs inside the VM before any script. It is a function of the host's functions, so no script can reach
 * those, and it gives back `start` and `answer`. Only primitives are passed to the host.
 *
 * It holds on to the built-ins that it needs, and the host checks what it reports, so a script that changes a prototype
 * can confuse only itself.
 */
export const prelude: string = String.raw`(hostCall, hostLog, hostEnd, hostRaced) => {
  "use strict"
  const { apply, defineProperty } = Reflect
  const { parse, stringify } = JSON
  const { entries } = Object
  const NativePromise = Promise
  const unbind = (method) => (self, ...args) => apply(method, self, args)
  const [then, mark, marked] = [Promise.prototype.then, WeakMap.prototype.set, WeakMap.prototype.get].map(unbind)
  const kindOf = (value) => apply(Object.prototype.toString, value, []).slice(8, -1)
  const define = (target, key, value) => defineProperty(target, key, { value, writable: true, enumerable: true, configurable: true })
  const waiting = Object.create(null)
  const failures = new WeakMap()

  const refuseLossy = (key, value) => {
    const kind = typeof value === "object" && value !== null ? kindOf(value) : "Object"
    const lost = typeof value === "number" && !isFinite(value) ? value : kind === "Object" || kind === "Array" ? "" : "a " + kind
    if (lost === "") return value
    throw new TypeError(lost + (key === "" ? "" : ' at "' + key + '"') + " is not JSON" + (kind === "Promise" ? ". Await it first" : ""))
  }
  // What JSON cannot hold comes out as {} or null, so only such text needs the slow second look.
  const toJson = (value) => {
    const json = stringify(value)
    return json !== undefined && (json.includes("{}") || json.includes("null")) ? stringify(value, refuseLossy) : json
  }

  const show = (value) => {
    try {
      if (typeof value !== "object" || value === null) return String(value)
      if (value instanceof Error) return value.name + ": " + value.message
      return stringify(value, (_, part) =>
        part instanceof Map || part instanceof Set ? [...part] : typeof part === "bigint" || part instanceof Error ? String(part) : part
      ) ?? "undefined"
    } catch {
      return "[object]"
    }
  }
  let logging = true
  const writer = (label) => (...values) => void (logging &&= hostLog(label + values.map(show).join(" ")))
  const console = { warn: writer("[warn] "), error: writer("[error] ") }
  for (const name of ["log", "info", "debug", "table", "dir", "trace"]) console[name] = writer("")

  const call = (name) => (input) => {
    // Made now, so that its stack holds the line of the call.
    const error = new Error()
    return new NativePromise((resolve, reject) => {
      waiting[hostCall(name, toJson(input))] = { resolve, reject, error }
    })
  }
  const answer = (id, ok, json) => {
    const { error, reject, resolve } = waiting[id]
    delete waiting[id]
    if (ok) return resolve(json === undefined ? undefined : parse(json))
    for (const [key, value] of entries(parse(json))) define(error, key, value)
    mark(failures, error, id)
    reject(error)
  }

  for (const name of ["race", "any"]) {
    const original = Promise[name]
    Promise[name] = function (values) {
      return then(apply(original, this, [values]), (value) => (hostRaced(), value), (error) => { hostRaced(); throw error })
    }
  }
  delete globalThis.performance

  const report = (kind) => (error) => {
    let stack = ""
    try { stack = "" + error.stack } catch {}
    hostEnd(kind, "" + show(error), stack, marked(failures, error))
  }
  const finish = (value) => {
    let json
    try { json = toJson(value) } catch (error) { return report("ResultNotJson")(error) }
    hostEnd("returned", json)
  }

  const start = (script, names, a, b, c, d) => {
    const next = () => {
      const t = (a + b + d++) | 0
      a = b ^ (b >>> 9); b = (c + (c << 3)) | 0; c = (((c << 21) | (c >>> 11)) + t) | 0; d |= 0
      return t >>> 0
    }
    Math.random = () => ((next() >>> 5) * 67108864 + (next() >>> 6)) / 9007199254740992
    const known = Object.create(null)
    for (const name of parse(names)) known[name] = call(name)
    // Any other name is a call too, so that the model gets the usual hint. These two are probed by the language itself.
    const get = (_, name) => known[name] ?? (typeof name === "symbol" || name === "then" || name === "toJSON" ? undefined : call(name))
    const tools = new Proxy(known, { get })
    Object.assign(globalThis, { console, tools })
    const run = async () => {
      const value = await script()
      return typeof value === "function" ? value(tools) : value
    }
    then(run(), finish, report("Threw"))
  }
  return { start, answer, show }
}`
