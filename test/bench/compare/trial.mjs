// Runs one library against one script, and records what the server, the tools and the caller saw.
import { setTimeout as sleep } from "node:timers/promises"

/**
 * A driver's `open` gets the server's `url`, the `tools`, the names of the settings that are `on`, and `report`, to which
 * it passes each thrown value that the library lets the caller have. It gives `send(prompt, signal)`, which continues
 * one conversation and resolves to the model's answer.
 */
export const trialOf =
  (server, driver, on) =>
  ({ replies, tools }) => {
    const { url, requests } = server.script(replies)
    const runs = []
    const errors = []
    const send = driver.open({
      url,
      on,
      report: (error) => void errors.push(error),
      tools: Object.entries(tools).map(([name, { input = {}, run, ...traits }]) => ({
        name,
        description: `The ${name} tool.`,
        input,
        ...traits,
        run: async (args, signal) => {
          runs.push({ name, args })
          return run(args, signal)
        }
      }))
    })
    return {
      requests,
      errors,
      runsOf: (name) => runs.filter((run) => run.name === name).map(({ args }) => args),
      /** What the model last read for this call. */
      resultOf: (id) => requests.at(-1)?.results.find(([callId]) => callId === id)?.[1],
      send: ({ signal = new AbortController().signal, patience = 20_000 } = {}) =>
        Promise.race([
          send("Go on.", signal).then(
            (text) => ({ text }),
            (error) => ({ threw: true, error })
          ),
          sleep(patience, { hung: true })
        ])
    }
  }
