/** What `checkToolkit` and `checkRun` take and give. */
import type * as Duration from "effect/Duration"
import type * as Effect from "effect/Effect"
import type * as fc from "effect/FastCheck"
import type * as Layer from "effect/Layer"
import type * as Redacted from "effect/Redacted"
import type { Failure, ToolCall, ToolOutcomeUnknown } from "../internal/contract/index.ts"
import type * as Toolkit from "../internal/contract/Toolkit.ts"

export type NameIn<K extends Toolkit.Toolkit> = Toolkit.Tools<K>["name"]

/** What can be wrong with a tool. */
export type ProblemKind =
  | "Defect"
  | "InvalidOutput"
  | "Timeout"
  | "Interrupted"
  | "Undeclared"
  | "NeverSucceeded"
  | "Leak"
  | "NotReadOnly"
  | "NotIdempotent"

/** One kind of problem in one tool. */
export interface Problem<out Name extends string = string> {
  readonly toolName: Name
  readonly kind: ProblemKind
  /** The smallest call that was found to show it. */
  readonly call: ToolCall
}

/** What a strict `checkToolkit` found. */
export interface ToolkitReport<Name extends string = string> {
  readonly problems: ReadonlyArray<Problem<Name>>
  /** For each tool, how many of its runs ended in each way: `Success`, the tag of the reason, or that of the failure. */
  readonly tally: Readonly<Record<Name, Readonly<Record<string, number>>>>
}

/** Options for `checkToolkit`. */
export interface ToolkitCheckOptions<Name extends string = string> {
  /** How many calls each tool gets. Default: 100. */
  readonly runs?: number | undefined
  /** Default: 1. */
  readonly seed?: number | undefined
  /** How long a call may be silent in real time before it counts as hanging. Default: 1 second, or 3 without `strict`. */
  readonly patience?: Duration.DurationInput | undefined
  /** For a tool whose valid arguments cannot be guessed from its schema, such as the id of a record that exists. */
  readonly arguments?: { readonly [N in Name]?: fc.Arbitrary<unknown> | undefined } | undefined
}

/** Options for a strict `checkToolkit`. `E` and `R` are those of `observe`. */
export interface StrictOptions<Name extends string = string, E = never, R = never> extends ToolkitCheckOptions<Name> {
  readonly strict: true
  /** Gives the state that the tools can change. With it, their claims of `readOnly` and `idempotent` are tested. */
  readonly observe?: Effect.Effect<unknown, E, R> | undefined
  /** What no model may read. */
  readonly secrets?: ReadonlyArray<string | Redacted.Redacted> | undefined
  /** For each tool, the kinds of problem that are accepted. */
  readonly allow?: { readonly [N in Name]?: ReadonlyArray<ProblemKind> | undefined } | undefined
}

/** A model's turns, each with the calls that it makes together. */
export type Steps<Name extends string = string> = ReadonlyArray<
  ReadonlyArray<{ readonly name: Name; readonly arguments?: unknown }>
>

/** A crash runs no finalizer, and the run then goes on from its journal, as a durable one does. */
export type FaultKind = "interrupt" | "defect" | "crash"

/** The fault of one trial. */
export interface RunFault {
  readonly kind: FaultKind
  /** In whose handler it struck. That can be a tool outside the toolkit, which one inside calls. */
  readonly toolName: string
}

/** What a trial broke. */
export type Broken = "Invariant" | "NoRepeat" | "SafeText" | "PromptInterrupt"

/** What an invariant is told of a trial. */
export interface Trial<K extends Toolkit.Toolkit> {
  /** Absent in the trial that runs untouched. */
  readonly fault?: RunFault | undefined
  /** In call order. After an interrupt, the steps that never began have none. */
  readonly outcomes: ReadonlyArray<Toolkit.Outcome<K> | Failure<ToolOutcomeUnknown>>
}

/** Options for `checkRun`. The layer gives `S`. */
export interface RunCheckOptions<
  K extends Toolkit.Toolkit,
  S = never,
  LayerE = never,
  LayerR = never,
  E = never,
  R = never
> {
  /** Left out, they are made up from the tools' schemas. */
  readonly steps?: Steps<NameIn<K>> | undefined
  /** Built anew for each trial. It outlives a crash, as a database does. */
  readonly layer?: Layer.Layer<S, LayerE, LayerR> | undefined
  /** Must give true after each trial. It has the services of that trial's `layer`. */
  readonly invariant?: ((trial: Trial<K>) => Effect.Effect<boolean, E, R>) | undefined
  /** Default: all three. */
  readonly faults?: ReadonlyArray<FaultKind> | undefined
  /** What no model may read. */
  readonly secrets?: ReadonlyArray<string | Redacted.Redacted> | undefined
  /** How long a call may be silent in real time before it counts as hanging. Default: 1 second. */
  readonly patience?: Duration.DurationInput | undefined
  /** For the steps that are made up, and for Effect's `Random`. Default: 1. */
  readonly seed?: number | undefined
}
