// An ordinary order form, which knows nothing of the agent.
import { byId, element } from "./dom.ts"

const prices = { Assam: 6, Darjeeling: 9, Rooibos: 5, Sencha: 8 }

/** Fills in the form's list, and makes its buttons work. */
export const openShop = (): void => {
  const note = byId("note", HTMLTextAreaElement)
  const basket = new Set<string>()
  let orders = 0

  const row = ([tea, price]: [string, number]): HTMLElement => {
    const action = basket.has(tea) ? "Remove" : "Add"
    const button = element("button", "", action)
    Object.assign(button, { id: `tea-${tea}`, type: "button", ariaLabel: `${action} ${tea}` })
    button.addEventListener("click", () => {
      const focused = document.activeElement === button
      if (!basket.delete(tea)) basket.add(tea)
      render()
      if (focused) byId(button.id, HTMLButtonElement).focus()
    })
    return element("li", "", element("span", "name", tea), `£${price}`, button)
  }

  // Every row is replaced, as many frameworks would do. That is what makes the agent's elements go stale.
  const render = (): void => {
    byId("teas", HTMLUListElement).replaceChildren(...Object.entries(prices).map(row))
    byId("basket", HTMLElement).textContent = `Basket: ${[...basket].join(", ") || "empty"}`
    byId("place", HTMLButtonElement).disabled = basket.size === 0
  }

  byId("order", HTMLFormElement).addEventListener("submit", (event) => {
    event.preventDefault()
    const remark = note.value === "" ? "" : ` Note: ${note.value}`
    byId("receipt", HTMLElement).textContent = `Order ${++orders} placed: ${[...basket].join(", ")}.${remark}`
    basket.clear()
    note.value = ""
    render()
  })
  render()
}
