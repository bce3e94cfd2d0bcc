/** The types of permission rules. */
import type * as Tool from "./Tool.ts"

/** What a rule says of a call. */
export type Verdict = "allow" | "ask" | "deny"

/** Made by `allow`, `ask` or `deny`, and given to a preset. */
export interface Rule<out V extends Verdict = Verdict> {
  readonly verdict: V
  /** For the library's own use. */
  readonly "~matcher": Matcher
}

/** Options for `allow`, `ask` and `deny`. */
export interface RuleOptions<Input> {
  /** Limits the rule to some inputs. It sees what the handler would get. If it throws, the call is denied. */
  readonly when?: ((input: Input) => boolean) | undefined
  /** What the model reads when the rule denies. */
  readonly reason?: string | undefined
}

export interface Matcher extends RuleOptions<unknown> {
  readonly target: Tool.Any | string | RegExp
}
