import type { Browser, Page } from "playwright-core"
import { afterAll, afterEach, beforeAll, beforeEach, expect, it } from "vitest"
import { serve, type Site } from "../../docs/examples/browser/server/serve.ts"
import { violations } from "../support/provider-rules.ts"
import { launch } from "./chromium.ts"

const note = "Leave it with the neighbour at number 12, please"
const receipt = `Order 1 placed: Assam, Sencha. Note: ${note}`
const keyMillis = 50

let site: Site
let browser: Browser
let page: Page
let complaints: Array<string>
let sent: Array<Array<{ role: string; content: string }>>

beforeAll(async () => {
  site = await serve({ wordMillis: 0 })
  browser = await launch()
})

afterAll(async () => {
  site?.close()
  await browser?.close()
})

beforeEach(async () => {
  complaints = []
  sent = []
  page = await browser.newPage()
  // Effect logs a defect with `console.log`, so a line of any level counts.
  page.on("console", (message) => complaints.push(message.text()))
  page.on("pageerror", (error) => complaints.push(error.message))
  page.on("request", (request) => request.method() === "POST" && sent.push(request.postDataJSON().messages))
  await page.clock.install({ time: 0 })
  await page.goto(site.url)
})

afterEach(async () => {
  await page.close()
  expect(complaints).toEqual([])
  expect(sent.flatMap((messages) => violations("openai-chat", messages))).toEqual([])
})

const press = (name: string) => page.getByRole("button", { name, exact: true }).click()
const calls = () => page.locator("#log summary").allTextContents()
const typed = () => page.getByLabel("Delivery note").inputValue()

const ask = async (prompt: string) => {
  await page.getByLabel("Prompt").fill(prompt)
  await press("Run")
}

const ending = () => page.locator("#state", { hasNotText: "Running" }).textContent()

/** The page's clock is held, so the call stays half done for as long as a test needs. */
const runUntilTyping = async () => {
  await page.clock.pauseAt(3_600_000)
  await press("Run")
  await page.getByText("type_text Running").waitFor()
  while ((await typed()).length < 5) await page.clock.runFor(keyMillis)
}

it("the agent places the order after it recovers from a stale element", async () => {
  await press("Run")

  expect(await ending()).toBe("Done")
  expect(await page.locator("#receipt").textContent()).toBe(receipt)
  expect(await calls()).toEqual([
    "read_page Success",
    "click Success",
    "click Failure",
    "read_page Success",
    "click Success",
    "type_text Success",
    "click Success",
    "read_page Success"
  ])
  expect(sent[2]!.at(-1)!.content).toMatch(/^Error: .*Call read_page again.*StaleElement/)
  expect(await page.locator("#log > :last-child").textContent()).toBe(`Model ${receipt}`)
})

it("Stop ends a call in the middle, nothing happens afterwards, and the next prompt continues", async () => {
  await runUntilTyping()
  const part = await typed()
  await press("Stop")

  expect(await ending()).toBe("Stopped")
  expect((await calls()).at(-1)).toBe("type_text Interrupted")
  expect(note.startsWith(part) && part !== note).toBe(true)

  const snapshot = async () => ({ html: await page.content(), note: await typed(), requests: sent.length })
  const stopped = await snapshot()
  await page.clock.runFor("30:00")
  expect(await snapshot()).toEqual({ ...stopped, note: part })

  await page.clock.resume()
  // This prompt names no tea, so only the earlier conversation can tell the model what to order.
  await ask("Carry on.")

  expect(await ending()).toBe("Done")
  expect(await page.locator("#receipt").textContent()).toBe(receipt)
  const [before, after] = sent.slice(stopped.requests - 1)
  expect(after).toMatchObject([
    ...before!,
    { role: "assistant", tool_calls: [{ function: { name: "type_text" } }] },
    { role: "tool", content: expect.stringMatching(/^Interrupted: .*may have had effects/) },
    { role: "user", content: "Carry on." }
  ])
})

it("Stop cancels a request that the model has not answered", async () => {
  const held = new Promise((resolve) => void page.route("**/v1/**", resolve, { times: 1 }))
  await ask("Order Rooibos.")
  await held
  const [cancelled] = await Promise.all([page.waitForEvent("requestfailed"), press("Stop")])

  expect([await ending(), cancelled.failure()?.errorText]).toEqual(["Stopped", "net::ERR_ABORTED"])
  await ask("Carry on.")
  expect(await ending()).toBe("Done")
  expect(await page.locator("#receipt").textContent()).toBe("Order 1 placed: Rooibos.")
})

it("carrying on after the order is placed does not place it again", async () => {
  await ask("Order Rooibos.")
  await ending()
  await ask("Carry on.")

  expect(await ending()).toBe("Done")
  expect(await page.locator("#receipt").textContent()).toBe("Order 1 placed: Rooibos.")
})

it("typing fails when its textbox is disabled under it", async () => {
  await runUntilTyping()
  const part = await typed()
  await page.getByLabel("Delivery note").evaluate((box) => box.setAttribute("disabled", ""))
  await page.clock.resume()

  expect(await ending()).toBe("Done")
  expect(await page.locator("#log .Failure").last().textContent()).toMatch(/^type_text .*UnusableElement/)
  expect([await typed(), await page.locator("#receipt").textContent()]).toEqual([part, ""])
})

it("markup from the user, the model and a tool is shown as text", async () => {
  await ask('Order Rooibos, with the note "<i>hi</i>".')

  expect(await ending()).toBe("Done")
  const quoting = await page.locator("#log > *", { hasText: "<i>hi</i>" }).locator("strong").allTextContents()
  expect(quoting).toEqual(["You", "read_page", "Model"])
  expect(await page.locator("i").count()).toBe(0)
})

it("a run can be started and stopped with the keyboard alone", async () => {
  await page.clock.pauseAt(3_600_000)
  await page.getByLabel("Prompt").focus()
  await page.keyboard.press("Tab")
  await page.keyboard.press("Enter")
  await page.getByText("type_text Running").waitFor()
  await page.keyboard.press("Enter")

  expect(await ending()).toBe("Stopped")
  expect(await page.evaluate(() => document.activeElement?.id)).toBe("prompt")
})

it("the scripted model refuses a conversation with an unanswered call", async () => {
  const messages = [
    { role: "assistant", tool_calls: [{ id: "c1", function: { name: "click" } }] },
    { role: "user", content: "Carry on." }
  ]
  const response = await fetch(`${site.url}v1/chat/completions`, { method: "POST", body: JSON.stringify({ messages }) })

  expect(response.status).toBe(400)
  expect(await response.json()).toMatchObject({ error: { message: "These calls have no result: c1." } })
})
