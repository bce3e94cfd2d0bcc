/**
 * The pipeline's own fibers are never interrupted, so that each call reaches its outcome. A call is stopped with this
 * switch instead, which ends whatever it waits for.
 */
import * as Effect from "effect/Effect"

export class StopSwitch {
  private thrown = false
  private wake: (() => void) | undefined

  get stopped(): boolean {
    return this.thrown
  }

  stop(): void {
    this.thrown = true
    this.wake?.()
  }

  /**
   * Waits until the callback given to `register` is called, or the call is stopped. A race of two `Deferred`s would say
   * the same, at the cost of two fibers.
   */
  until(register: (done: () => void) => void): Effect.Effect<void> {
    return Effect.async((resume) => {
      const wake = (): void => {
        // The switch lasts as long as its batch, and must not keep all that the call waited with.
        if (this.wake === wake) this.wake = undefined
        resume(Effect.void)
      }
      this.wake = wake
      if (this.thrown) wake()
      else register(wake)
    })
  }
}
