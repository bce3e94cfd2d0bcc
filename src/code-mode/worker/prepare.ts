/** From what a model sent to the source of an async function. Every edit keeps the line numbers. */
import { type Options, parse, type Program, tokenizer, tokTypes } from "acorn"
import { transform } from "sucrase"
import type { Verdict } from "../protocol.ts"

/** The hint for a script that reaches for something of Node's or a browser's. */
export const whatIsThere =
  "A script has only the ECMAScript built-ins, `console` and `tools`: no network, files, timers, process or modules."

const blank = (text: string): string => text.replace(/[^\n]/g, "")

const unfence = (source: string): string => {
  const opening = /^\s*```[\w-]*[ \t]*(?=\r?\n)/.exec(source)?.[0]
  if (opening === undefined || !source.trimEnd().endsWith("```")) return source
  return blank(opening) + source.trimEnd().slice(opening.length, -3)
}

const lineAt = (text: string, index: number): number => text.slice(0, index).split("\n").length

/** sucrase drops a namespace with everything in it. */
const namespace = /^[ \t]*(?:export[ \t]+)?namespace[ \t]+[\w$.]+[ \t]*\{/m

const syntax: Options = {
  ecmaVersion: "latest",
  allowReturnOutsideFunction: true,
  allowAwaitOutsideFunction: true,
  allowImportExportEverywhere: true
}

const exported = "$$exported"

/** In a script that only declares things and so would do nothing, the functions that nothing else mentions. */
const uncalledFunctions = (code: string, statements: Program["body"]): Array<string> => {
  const names: Array<string> = []
  for (const statement of statements) {
    const node = statement.type === "ExportNamedDeclaration" ? statement.declaration : statement
    if (node?.type === "FunctionDeclaration") names.push(node.id.name)
    else if (node?.type !== "VariableDeclaration") return []
    else {
      for (const { id, init } of node.declarations) {
        if (id.type === "Identifier" && init?.type.endsWith("FunctionExpression") === true) names.push(id.name)
        else if (/\b(?:await|tools)\b/.test(code.slice(init?.start ?? 0, init?.end ?? 0))) return []
      }
    }
  }
  const mentions = new Map<string, number>()
  for (const { type, start, end } of names.length > 0 ? tokenizer(code, syntax) : []) {
    if (type === tokTypes.name) mentions.set(code.slice(start, end), (mentions.get(code.slice(start, end)) ?? 0) + 1)
  }
  const unmentioned = names.filter((name) => mentions.get(name) === 1)
  return unmentioned.length > 0 ? unmentioned : names.filter((name) => name === "main" || statements.length === 1)
}

const rewrite = (code: string, { body }: Program): string | Verdict => {
  const statements = body.filter(({ type }) => type !== "EmptyStatement")
  const last = statements.at(-1)
  let out = ""
  let at = 0
  let tail = ""
  const replace = (start: number, end: number, text: string): void => {
    out += code.slice(at, start) + text + blank(code.slice(start, end))
    at = end
  }
  for (const node of statements) {
    if (node.type === "ImportDeclaration" || node.type === "ExportAllDeclaration") {
      return { kind: "Syntax", message: `There is nothing to import. ${whatIsThere}`, line: lineAt(code, node.start) }
    }
    if (node.type === "ExportNamedDeclaration") replace(node.start, node.declaration?.start ?? node.end, "")
    if (node.type === "ExportDefaultDeclaration") {
      const name = node.declaration.type === "FunctionDeclaration" ? node.declaration.id?.name : undefined
      const keywords = /^export\s+default/.exec(code.slice(node.start, node.end))?.[0] ?? ""
      replace(node.start, node.start + keywords.length, name === undefined ? `const ${exported} =` : "")
      replace(node.end, node.end, ";")
      tail = `return ${name ?? exported}`
    }
  }
  const uncalled = tail === "" ? uncalledFunctions(code, statements) : []
  if (uncalled.length > 1 && !uncalled.includes("main")) {
    return { kind: "Syntax", message: `The script only defines functions. Call one, as in: return ${uncalled[0]}()` }
  }
  if (uncalled.length > 0) tail = `return ${uncalled.includes("main") ? "main" : uncalled[0]}`
  if (tail === "" && last?.type === "ExpressionStatement") replace(last.start, last.start, ";return ")
  return `(async () => {${out}${code.slice(at)}\n${tail}})`
}

const parseBody = (code: string): Program => parse(code, syntax)

const parseOrNot = (code: string): Program | undefined => {
  try {
    return parseBody(code)
  } catch {
    return undefined
  }
}

/** What acorn and sucrase throw. If they run out of stack, it has no `loc`. */
interface ParserError extends Error {
  readonly loc?: { readonly line?: number }
}

const syntaxError = ({ loc, message }: ParserError): Verdict => ({
  kind: "Syntax",
  message: `SyntaxError: ${message.replace(/ \(\d+:\d+\)$/, "")}`,
  line: loc?.line
})

/** The source of an async function that runs the script, or the syntax error that ends the run. */
export const prepare = (given: string): string | Verdict => {
  const source = unfence(given.replace(/^\uFEFF/, ""))
    .replace(/^#!.*/, "")
    .replace(/^\s*(?=(?:async\s+)?function\s*\()/, "$&export default ")
  try {
    // Without `<`, text that parses as JavaScript means the same as TypeScript.
    const plain = source.includes("<") ? undefined : parseOrNot(source)
    if (plain !== undefined) return rewrite(source, plain)
    const { code } = transform(source, { transforms: ["typescript"], disableESTransforms: true })
    const dropped = namespace.test(code) ? null : namespace.exec(source)
    if (dropped !== null)
      return {
        kind: "Syntax",
        message: "A namespace is not supported. Use an object.",
        line: lineAt(source, dropped.index)
      }
    return rewrite(code, parseBody(code))
  } catch (error) {
    return syntaxError(error instanceof Error ? error : new Error(String(error)))
  }
}
