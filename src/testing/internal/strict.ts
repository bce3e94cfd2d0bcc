/** The strict check of one tool: tries all its runs, and shrinks each kind of problem that they show. */
import * as Effect from "effect/Effect"
import * as fc from "effect/FastCheck"
import type { Outcome, ToolCall } from "../../internal/contract/index.ts"
import type { ProblemKind } from "../types.ts"
import { examine, type Examined, type Subject, tallyKeyOf } from "./examine.ts"
import { Patience } from "./patience.ts"
import { shrinkSample } from "./search.ts"
import { Simulation } from "./simulation.ts"

export interface Plan {
  readonly calls: fc.Arbitrary<ToolCall>
  readonly runs: number
  readonly seed: number
  readonly patienceMillis: number
  readonly allowed: ReadonlyArray<ProblemKind>
}

export interface Shown {
  readonly kind: ProblemKind
  readonly call: ToolCall
  readonly outcome: Outcome
}

export interface Checked {
  readonly problems: ReadonlyArray<Shown>
  readonly tally: Readonly<Record<string, number>>
}

interface Run {
  /** Its place among the sampled calls. */
  readonly index: number
  /** Whether its waits for real promises were cut short. */
  readonly hurried: boolean
  readonly examined: Examined
}

const shownBy = ({ call, outcome, problems }: Examined, kind: ProblemKind): Shown | undefined => {
  if (kind === "NeverSucceeded") return outcome._tag === "Success" ? undefined : { kind, call, outcome }
  const showing = problems.get(kind)
  return showing && { kind, call, outcome: showing }
}

const tallyOf = (outcomes: ReadonlyArray<Outcome>): Record<string, number> => {
  const counts = new Map<string, number>()
  for (const key of outcomes.map(tallyKeyOf)) counts.set(key, (counts.get(key) ?? 0) + 1)
  return Object.fromEntries(counts)
}

/** A wait that was cut short can show as a timeout of any sort, but not as a defect or a leak. */
const canComeOfHurry = (kind: ProblemKind): boolean => kind !== "Defect" && kind !== "Leak" && kind !== "InvalidOutput"

export const checkStrictly = <E, R>(subject: Subject<E, R>, plan: Plan): Effect.Effect<Checked, E, R> =>
  Effect.gen(function* () {
    const { allowed, calls, runs, seed } = plan
    const clock = yield* Effect.clock
    const patience = new Patience(plan.patienceMillis)
    const simulation = new Simulation(clock, patience)

    const confirm = ({ call, kind }: Shown): Effect.Effect<Shown | undefined, E, R> =>
      Effect.map(examine(subject, call, new Simulation(clock, patience.unhurried)), (again) => shownBy(again, kind))

    /** The smallest call like that of `run` that surely shows the problem, if that one shows it. */
    const smallest = (kind: ProblemKind, run: Run): Effect.Effect<Shown | undefined, E, R> =>
      Effect.gen(function* () {
        const shown = allowed.includes(kind) ? undefined : shownBy(run.examined, kind)
        const found = shown && run.hurried && canComeOfHurry(kind) ? yield* confirm(shown) : shown
        if (found === undefined) return undefined
        const test = (call: ToolCall): Effect.Effect<Shown | undefined, E, R> =>
          Effect.map(examine(subject, call, simulation), (examined) => shownBy(examined, kind))
        const shrunk = yield* shrinkSample(calls, { found, index: run.index, seed }, test)
        const isInDoubt = shrunk !== found && patience.isHurried && canComeOfHurry(kind)
        return isInDoubt ? ((yield* confirm(shrunk)) ?? found) : shrunk
      })

    const tried: Array<Run> = []
    const problems = new Map<ProblemKind, Shown>()
    const lookInto = (kind: ProblemKind, run: Run): Effect.Effect<void, E, R> =>
      Effect.map(smallest(kind, run), (shown) => {
        if (shown !== undefined) problems.set(kind, shown)
      })
    for (const [index, call] of fc.sample(calls, { numRuns: runs, seed }).entries()) {
      const run = { index, hurried: patience.isHurried, examined: yield* examine(subject, call, simulation) }
      tried.push(run)
      // At once, since later runs may use up the very changes that a smaller call would make.
      for (const kind of run.examined.problems.keys()) if (!problems.has(kind)) yield* lookInto(kind, run)
    }

    const outcomes = tried.map(({ examined }) => examined.outcome)
    // Beside another problem it would say nothing new.
    const isUntested = problems.size === 0 && outcomes.every(({ _tag }) => _tag !== "Success")
    if (isUntested && tried[0] !== undefined) yield* lookInto("NeverSucceeded", tried[0])
    return { problems: [...problems.values()], tally: tallyOf(outcomes) }
  })
