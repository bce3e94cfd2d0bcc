/** The handler inside its middleware, which may start it more than once, and what those attempts leave behind. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as FiberId from "effect/FiberId"
import * as Predicate from "effect/Predicate"
import { quote } from "../base/index.ts"
import type { HandlerContext } from "../call/index.ts"
import { type Media, type Pending, ToolDefect } from "../contract/index.ts"
import type * as Tool from "../contract/Tool.ts"
import { type Deadline, untimed } from "../control/index.ts"
import { declarationOf, definitionOf, toMedia, type Work } from "../tools/index.ts"
import type { Call } from "./call.ts"
import type { History } from "./ending.ts"
import type { Scheduled } from "./schedule.ts"

const maxRetried = 100

const isAbortError = (given: unknown): boolean => {
  try {
    const error = given instanceof ToolDefect ? given.defect : Cause.isUnknownException(given) ? given.error : given
    return Predicate.hasProperty(error, "name") && error.name === "AbortError"
  } catch {
    return false
  }
}

/** An `AbortError` that the tool does not declare is an interruption. */
export const unlessAborted = (tool: Tool.Any, cause: Cause.Cause<unknown>): Cause.Cause<unknown> => {
  const errors = [...Cause.failures(cause), ...Cause.defects(cause)]
  const aborted =
    errors.length > 0 && errors.every((error) => isAbortError(error) && declarationOf(tool, error) === undefined)
  return aborted ? Cause.interrupt(FiberId.none) : cause
}

export interface Report extends History {
  /** Whether any of the handler or its middleware did. */
  readonly ran: boolean
  /** What the latest attempt attached. */
  readonly media: ReadonlyArray<Media>
  /** What the latest attempt wants the model to read in place of its result. */
  readonly shown: string | undefined
  /** What the calls under the handler have paused for. */
  readonly pending: ReadonlyArray<Pending>
}

export class Attempts {
  private count = 0
  private closed = false
  private ran = false
  private retried: History["retried"] = []
  private last: History["last"] = Cause.empty
  private media: ReadonlyArray<Media> = []
  private shown: string | undefined
  private children: ReadonlyArray<{ readonly pending: ReadonlyArray<Pending> }> = []

  constructor(
    private readonly call: Call,
    private readonly scheduled: Scheduled
  ) {}

  /** All of the user's code for this call. */
  work(deadline: Deadline): Work {
    return Effect.suspend(() => {
      this.ran = true
      this.call.emit?.({ _tag: "Started" })
      return this.insideMiddleware(deadline)
    })
  }

  /** A promise can outlive its call. What it reports from now on is ignored, so `Ended` stays the last event. */
  close(): Report {
    this.closed = true
    const { children, last, media, ran, retried, shown } = this
    return { ran, retried, last, media, shown, pending: children.flatMap(({ pending }) => pending) }
  }

  private insideMiddleware(deadline: Deadline): Work {
    const { callId, idempotencyKey, toolName } = this.call
    const { input, tool } = this.scheduled
    const { wrappers } = definitionOf(tool)
    if (wrappers.length === 0) return this.begin()
    // An interrupted fiber drops its typed failures at the first handler that it skips, so this one is never skipped.
    const attempt = Effect.uninterruptibleMask((restore) =>
      Effect.catchAllCause(restore(Effect.suspend(() => this.begin())), (cause) => this.failed(cause))
    )
    const invocation: Tool.Invocation = { toolName, callId, idempotencyKey, input }
    return wrappers.reduce<Work>((next, { middleware, timed }) => {
      if (timed) return Effect.suspend(() => middleware(next, invocation))
      const timing = untimed(deadline)
      return timing.middleware(Effect.suspend(() => middleware(timing.next(next), invocation)))
    }, attempt)
  }

  /** Every attempt starts here, so the rule against repeats holds for any middleware and not only for `Tool.retry`. */
  private begin(): Work {
    const { input, tool } = this.scheduled
    this.count += 1
    if (this.count > 1) {
      const cause = this.last
      if (!Cause.isEmpty(cause)) this.retried = [...this.retried, cause].slice(-maxRetried)
      this.last = Cause.empty
      if (!tool.idempotent) {
        const message = `Middleware tried to run ${quote(this.call.toolName)} again, but it is not safe to repeat.`
        return Effect.die(new Error(message))
      }
      if (!this.closed) this.call.emit?.({ _tag: "Retrying", attempt: this.count, cause })
      this.media = []
      this.shown = undefined
    }
    const context = this.contextFor(this.count)
    const handle = (): Work => definitionOf(tool).handler(input, context)
    const { idempotencyKey, journal, surroundings } = this.call
    return (
      surroundings.probe?.(Effect.suspend(handle), { tool, input, idempotencyKey, isJournaled: journal.canAsk }) ??
      handle()
    )
  }

  private failed(cause: Cause.Cause<unknown>): Work {
    const aborted = unlessAborted(this.scheduled.tool, cause) !== cause
    this.last = aborted ? Cause.empty : cause
    return aborted ? Effect.interrupt : Effect.failCause(cause)
  }

  private contextFor(attempt: number): HandlerContext {
    const { callId, emit, idempotencyKey, journal } = this.call
    const { answer, tool, trail } = this.scheduled
    return {
      tool,
      callId,
      idempotencyKey,
      attempt,
      arguments: trail.arguments,
      answer,
      progress: (update) => {
        if (!this.closed) emit?.({ _tag: "Progress", update })
      },
      attach: (attachment) => {
        if (attempt === this.count && !this.closed) this.media = [...this.media, toMedia(attachment)]
      },
      show: (text) => {
        if (attempt === this.count) this.shown = text
      },
      asParent: {
        journal,
        adopt: (children) => {
          this.children = [...this.children, children]
        }
      }
    }
  }
}
