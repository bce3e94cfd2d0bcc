// Tools that read and operate one part of a page.
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { Tool, Toolkit } from "effect-toolcall"

class StaleElement extends Schema.TaggedError<StaleElement>()("StaleElement", {
  index: Schema.Int,
  advice: Schema.String
}) {}

class UnusableElement extends Schema.TaggedError<UnusableElement>()("UnusableElement", {
  index: Schema.Int,
  problem: Schema.String
}) {}

type PageTool = Tool.Tool<"read_page" | "click" | "type_text", unknown, unknown, StaleElement | UnusableElement>
type Control = HTMLButtonElement | HTMLTextAreaElement

const Index = Schema.Int.annotations({ description: "The element's index, from read_page." })
const failure = Schema.Union(StaleElement, UnusableElement)

const nameOf = (control: Control): string =>
  (control.ariaLabel ?? control.labels[0]?.innerText ?? control.innerText).trim()

/** `read_page`, `click` and `type_text`. They reach nothing outside `root`, so the agent cannot press its own buttons. */
export const pageTools = (root: HTMLElement): Toolkit.Toolkit<PageTool> => {
  // An index is never given to a second element, so an old one can fail but cannot hit the wrong thing.
  const indexes = new WeakMap<Control, number>()
  let lastIndex = 0
  let seen = new Map<number, Control>()

  const indexOf = (control: Control): number => {
    if (!indexes.has(control)) indexes.set(control, ++lastIndex)
    return indexes.get(control)!
  }

  const find = (index: number): Effect.Effect<Control, StaleElement | UnusableElement> =>
    Effect.gen(function* () {
      const control = seen.get(index)
      if (control === undefined || !root.contains(control)) {
        return yield* new StaleElement({ index, advice: "It is not on the page now. Call read_page again." })
      }
      if (control.disabled) return yield* new UnusableElement({ index, problem: "It is disabled." })
      return control
    })

  const readPage = Tool.make("read_page", {
    description: "Read the page: its text, and the elements that you can use, each with an index.",
    readOnly: true,
    run: () =>
      Effect.sync(() => {
        const controls = [...root.querySelectorAll<Control>("button, textarea")].filter((each) =>
          each.checkVisibility()
        )
        seen = new Map(controls.map((control) => [indexOf(control), control]))
        const elements = [...seen].map(([index, control]) => ({
          index,
          name: nameOf(control),
          ...(control instanceof HTMLTextAreaElement ? { role: "textbox", value: control.value } : { role: "button" }),
          ...(control.disabled ? { disabled: true } : {})
        }))
        return { text: root.innerText.replace(/\n+/g, "\n"), elements }
      })
  })

  const click = Tool.make("click", {
    description: "Click an element.",
    input: Schema.Struct({ index: Index }),
    failure,
    run: ({ index }) =>
      Effect.map(find(index), (control) => {
        const name = nameOf(control)
        control.click()
        return `Clicked "${name}".`
      })
  })

  const typeText = Tool.make("type_text", {
    description: "Replace the text in a textbox.",
    input: Schema.Struct({ index: Index, text: Schema.String }),
    failure,
    run: ({ index, text }) =>
      Effect.gen(function* () {
        const box = yield* find(index)
        if (!(box instanceof HTMLTextAreaElement)) {
          return yield* new UnusableElement({ index, problem: "It is not a textbox." })
        }
        const write = (value: string): void => {
          box.value = value
          box.dispatchEvent(new InputEvent("input", { bubbles: true }))
        }
        write("")
        for (const key of text) {
          // Stop takes effect at this sleep. The page can change during it too, so the box is looked up again.
          yield* Effect.sleep("50 millis")
          yield* find(index)
          write(box.value + key)
        }
        return `Typed into "${nameOf(box)}".`
      })
  })

  // A page has one state, so actions run one at a time, in the order that the model gave.
  return Toolkit.make(readPage, Tool.exclusive(click), Tool.exclusive(typeText))
}
