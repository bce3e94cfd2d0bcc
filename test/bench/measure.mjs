export const median = (times) => times.toSorted((a, b) => a - b)[times.length >> 1]

/** Runs the contenders in turn, `rounds` times after a warm-up, and gives each one's median in milliseconds. */
export const race = async (contenders, { before, check, rounds }) => {
  const times = contenders.map(() => [])
  for (let round = -Math.ceil(rounds / 3); round < rounds; round++) {
    for (const [i, contender] of contenders.entries()) {
      await before?.()
      const start = performance.now()
      const result = await contender()
      if (round >= 0) times[i].push(performance.now() - start)
      check(result, i)
    }
  }
  return times.map(median)
}

export const row = (...cells) =>
  console.log(`| ${cells.map((cell) => (typeof cell === "number" ? Number(cell.toPrecision(3)) : cell)).join(" | ")} |`)

export const heading = (title, ...columns) => {
  console.log(`\n${title}\n`)
  row(...columns)
  row(...columns.map(() => "---"))
}
