/** The types of a toolkit. */
import type { Pipeable } from "effect/Pipeable"
import type { ToolNotFound } from "./failures.ts"
import type * as Outcomes from "./Outcome.ts"
import type * as Tool from "./Tool.ts"

/** `T` is the union of the tools. */
export interface Toolkit<out T extends Tool.Any = Tool.Any> extends Pipeable {
  /** In the order in which they were given, which is the order in which a model sees them. */
  readonly tools: ReadonlyArray<T>
}

/** The union of a toolkit's tools. */
export type Tools<K extends Toolkit> = K["tools"][number]

/** The services that a toolkit's tools need. */
export type Services<K extends Toolkit> = Tool.Services<Tools<K>>

/** Every way in which a call to a toolkit can fail. */
export type Failure<K extends Toolkit> = Tool.Failure<Tools<K>> | ToolNotFound

type SuccessOf<T extends Tool.Any> = T extends unknown ? Outcomes.Success<T["name"], Tool.Output<T>> : never

/** The successful outcomes of a toolkit. Narrowing on `toolName` narrows `value`. */
export type Success<K extends Toolkit> = SuccessOf<Tools<K>>

/** Any outcome of a call to a toolkit. */
export type Outcome<K extends Toolkit> = Success<K> | Outcomes.Failure<Failure<K>> | Outcomes.Interrupted
