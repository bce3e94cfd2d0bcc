/** Lets a `Tool.call` find the `Batch.all` that it is in. */
import * as Effect from "effect/Effect"
import * as FiberRef from "effect/FiberRef"
import { globalValue } from "effect/GlobalValue"
import { currentSurroundings, type Surroundings } from "../control/index.ts"
import type { Intake } from "./intake.ts"

export const enclosingIntake: FiberRef.FiberRef<Intake | undefined> = globalValue("effect-toolcall/intake", () =>
  FiberRef.unsafeMake<Intake | undefined>(undefined)
)

/** A handler is outside the batch, since its own calls must not queue behind the call that waits for them. */
export const surroundingsForCalls: Effect.Effect<Surroundings> = FiberRef.getWith(enclosingIntake, (intake) =>
  intake === undefined ? currentSurroundings : Effect.locally(currentSurroundings, enclosingIntake, undefined)
)
