// A stand-in for a model. It keeps no state: each turn follows from the conversation that it is sent.
import { Option, Schema } from "effect"
import type { Exchange } from "./conversation.ts"

export interface Turn {
  readonly text: string
  readonly calls: ReadonlyArray<{ readonly name: string; readonly input: object }>
}

const Control = Schema.Struct({ index: Schema.Int, name: Schema.String, value: Schema.optional(Schema.String) })
const decodePage = Schema.decodeUnknownOption(
  Schema.parseJson(Schema.Struct({ text: Schema.String, elements: Schema.Array(Control) }))
)

const say = (text: string, ...calls: Turn["calls"]): Turn => ({ text, calls })
const read = { name: "read_page", input: {} }
const click = ({ index }: typeof Control.Type): Turn["calls"][number] => ({ name: "click", input: { index } })

/** The next turn towards ordering the teas that a prompt names, with its quoted text as the delivery note. */
export const decide = (exchanges: ReadonlyArray<Exchange>): Turn => {
  // Only "carry on" looks back. Otherwise any stray remark would order the same teas again.
  const start = exchanges.findLastIndex(({ prompt }) => !/^\s*(carry on|continue|go on)\b/i.test(prompt))
  const task = exchanges[start]?.prompt ?? ""
  const soFar = exchanges.slice(start).flatMap(({ results }) => results)

  // The user may have changed the page between prompts, so an earlier reading does not count.
  const results = exchanges.at(-1)?.results ?? []
  const lastRead = results.findLastIndex(({ tool }) => tool === "read_page")
  if (lastRead === -1) return say("I will look at the page.", read)
  const page = Option.getOrUndefined(decodePage(results[lastRead]!.text))
  if (page === undefined) return say("I cannot read the page.")

  const since = results.slice(lastRead + 1)
  const failure = since.find(({ text }) => text.startsWith("Error"))
  if (failure?.text.includes("StaleElement")) return say("The page has changed, so I will read it again.", read)
  if (failure !== undefined) return say(`I cannot go on. ${failure.text}`)

  if (soFar.some(({ text }) => text === 'Clicked "Place order".')) {
    return since.length > 0
      ? say("I will check the receipt.", read)
      : say(/^Order \d+ placed.*/m.exec(page.text)?.[0] ?? "The page shows no receipt.")
  }

  const teas = page.elements.flatMap((control) => {
    const [, action, tea] = /^(Add|Remove) (.+)/.exec(control.name) ?? []
    return tea === undefined ? [] : [{ control, tea, inBasket: action === "Remove" }]
  })
  const [quoted = "", note = ""] = /"(.*)"/s.exec(task) ?? []
  const wanted = (tea: string): boolean => task.replace(quoted, "").toLowerCase().includes(tea.toLowerCase())
  if (!teas.some(({ tea }) => wanted(tea))) return say(`Name some teas: ${teas.map(({ tea }) => tea).join(", ")}.`)

  const untouched = ({ name }: typeof Control.Type): boolean => !since.some(({ text }) => text.includes(`"${name}"`))
  const wrong = teas.filter(({ control, inBasket, tea }) => inBasket !== wanted(tea) && untouched(control))
  // All in one turn, as a real model would. The first click redraws the list, so the others find their buttons gone.
  if (wrong.length > 0) {
    return say(`${wrong.map(({ control }) => control.name).join(". ")}.`, ...wrong.map(({ control }) => click(control)))
  }

  const box = page.elements.find(({ name }) => name === "Delivery note")
  if (box !== undefined && box.value !== note && untouched(box)) {
    return say("Now the note.", { name: "type_text", input: { index: box.index, text: note } })
  }
  const place = page.elements.find(({ name }) => name === "Place order")
  return place === undefined ? say("I see no way to order.") : say("That is everything.", click(place))
}
