import ts from "typescript"

/** The errors that `tsc --strict` finds in each of these modules. */
export const compile = (sources: ReadonlyArray<string>): Array<string> => {
  const options = {
    strict: true,
    noEmit: true,
    types: [],
    lib: ["lib.es2022.d.ts"],
    moduleDetection: ts.ModuleDetectionKind.Force
  }
  const files = new Map(sources.map((source, i) => [`/module-${i}.ts`, source]))
  const host = ts.createCompilerHost(options)
  const read = host.readFile.bind(host)
  host.readFile = (name) => files.get(name) ?? read(name)
  const program = ts.createProgram([...files.keys()], options, host)
  return ts
    .getPreEmitDiagnostics(program)
    .map(
      ({ file, messageText, start = 0 }) =>
        `${ts.flattenDiagnosticMessageText(messageText, " ")} at ${file?.text.slice(start, start + 60)}`
    )
}
