/** From what a model sent to the source of an async function. Every edit keeps the line numbers. */
import { parse, type Program } from "acorn"
import { transform } from "sucrase"
import type { Verdict } from "../protocol.ts"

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

const exported = "$$exported"

const rewrite = (code: string, { body }: Program): string | Verdict => {
  const statements = body.filter(({ type }) => type !== "EmptyStatement")
  const last = statements.at(-1)
  let [out, at, tail] = ["", 0, ""]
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
  if (last?.type === "ExpressionStatement") {
    replace(last.start, last.start, ";return ")
  } else if (tail === "") {
    const functions = statements.map((node) => (node.type === "ExportNamedDeclaration" ? node.declaration : node))
    const names = functions.map((node) => (node?.type === "FunctionDeclaration" ? node.id.name : undefined))
    // A script of nothing but functions means one of them to run.
    if (names.length > 0 && !names.includes(undefined))
      tail = `return ${names.includes("main") ? "main" : names.at(-1)}`
  }
  return `(async () => {${out}${code.slice(at)}\n${tail}})`
}

const parseBody = (code: string): Program =>
  parse(code, {
    ecmaVersion: "latest",
    allowReturnOutsideFunction: true,
    allowAwaitOutsideFunction: true,
    allowImportExportEverywhere: true
  })

const parseOrNot = (code: string): Program | undefined => {
  try {
    return parseBody(code)
  } catch {
    return undefined
  }
}

export const prepare = (given: string): string | Verdict => {
  const source = unfence(given.replace(/^\uFEFF/, "")).replace(/^#!.*/, "")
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
    const { loc, message }: { loc?: { line?: number }; message?: string } = Object(error)
    return { kind: "Syntax", message: `SyntaxError: ${message?.replace(/ \(\d+:\d+\)$/, "")}`, line: loc?.line }
  }
}
