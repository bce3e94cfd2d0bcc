/** The ways in which models mangle valid arguments. Each gives JSON-like text, guided by a plain JSON Schema. */

interface Style {
  readonly string?: (text: string) => string
  readonly key?: (key: string) => string | undefined
  readonly literals?: Record<string, string>
  readonly last?: string
  readonly gap?: string
}

const write = (value: any, style: Style): string => {
  const string = style.string ?? JSON.stringify
  const join = (parts: Array<string>) =>
    parts.join(`,${style.gap ?? ""}`) + (parts.length > 0 ? (style.last ?? "") : "")
  if (typeof value === "string") return string(value)
  if (typeof value !== "object" || value === null) return style.literals?.[String(value)] ?? JSON.stringify(value)
  if (Array.isArray(value)) return `[${join(value.map((item) => write(item, style)))}]`
  return `{${join(Object.entries(value).map(([key, field]) => `${style.key?.(key) ?? string(key)}: ${write(field, style)}`))}}`
}

const singleQuoted = (text: string) =>
  `'${JSON.stringify(text)
    .slice(1, -1)
    .replace(/\\.|'/g, (found) => (found === '\\"' ? '"' : found === "'" ? "\\'" : found))}'`
const python: Style = { string: singleQuoted, literals: { true: "True", false: "False", null: "None" } }
const json = (value: unknown) => JSON.stringify(value)

/** Applies `change` to every value below the root whose schema has one type, innermost first. */
const reshape = (change: (value: any, schema: any, inList: boolean) => unknown) => (args: any, root: any) => {
  const visit = (value: any, schema: any, place: "root" | "field" | "item"): unknown => {
    if (typeof schema?.type !== "string" || value === null) return value
    const inner = Array.isArray(value)
      ? value.map((item) => visit(item, schema.items, "item"))
      : typeof value === "object"
        ? Object.fromEntries(
            Object.entries(value).map(([key, field]) => [key, visit(field, schema.properties?.[key], "field")])
          )
        : value
    return place === "root" ? inner : change(inner, schema, place === "item")
  }
  return json(visit(args, root, "root"))
}

export const manglings: Record<string, (args: any, schema: any, name: string) => string> = {
  "code fence": (args) => `\`\`\`json\n${JSON.stringify(args, null, 2)}\n\`\`\``,
  "trailing commas": (args) => write(args, { last: "," }),
  "single quotes": (args) => write(args, { string: singleQuoted }),
  "bare keys": (args) => write(args, { key: (key) => (/^[a-z_]\w*$/i.test(key) ? key : undefined) }),
  comments: (args) => `/* the call */ ${write(args, { gap: " // next\n" })}`,
  Python: (args) => write(args, python),
  "raw newlines and tabs": (args) =>
    json(args).replace(/\\./g, (found) => (found === "\\n" ? "\n" : found === "\\t" ? "\t" : found)),
  "stray escapes": (args) => write(args, { gap: "\\n" }),
  "double encoding": (args) => json(json(args)),
  "end-of-turn token": (args) => `${json(args)}<|im_end|>`,
  "twice in a row": (args) => json(args) + json(args),
  "in a wrapper": (args, _, name) => json({ name, arguments: args }),
  "bare value": (args, { properties, required }) => {
    const [key, ...others] = Object.keys(args)
    const bare =
      others.length === 0 &&
      required?.length === 1 &&
      key === required[0] &&
      !["object", undefined].includes(properties[key!]?.type)
    return json(bare ? args[key!] : args)
  },
  "numbers as strings": reshape((value) => (typeof value === "number" ? String(value) : value)),
  "booleans as strings": reshape((value) => (typeof value === "boolean" ? (value ? "True" : "false") : value)),
  "structures as JSON strings": reshape((value) => (typeof value === "object" ? json(value) : value)),
  "structures as Python strings": reshape((value) => (typeof value === "object" ? write(value, python) : value)),
  "whole numbers for strings": reshape((value) =>
    typeof value === "string" && /^(0|[1-9]\d{0,14})$/.test(value) ? Number(value) : value
  ),
  "one value for a list": reshape((value, _, inList) =>
    Array.isArray(value) && value.length === 1 && !inList && !Array.isArray(value[0]) ? value[0] : value
  ),
  "enum case": reshape((value, schema) =>
    schema.enum && typeof value === "string"
      ? value === value.toUpperCase()
        ? value.toLowerCase()
        : value.toUpperCase()
      : value
  ),
  "null for optionals": (args, { properties }) =>
    json({
      ...Object.fromEntries(
        Object.entries<any>(properties ?? {}).flatMap(([key, { type }]) =>
          typeof type === "string" ? [[key, null]] : []
        )
      ),
      ...args
    })
}
