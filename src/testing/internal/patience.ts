/**
 * How long a simulation waits, in real time, for what may be a real promise. Nothing tells a slow one from one that
 * never settles, so the first wait is long. Once that much time has been spent in vain, waits are cut short, and
 * whatever is found then has to be confirmed with `Patience.unhurried`.
 */
export class Patience {
  private wastedMillis = 0
  private longestMillis = 0

  constructor(
    private readonly fullMillis: number,
    private readonly learns: boolean = true
  ) {}

  get isHurried(): boolean {
    return this.learns && this.wastedMillis >= this.fullMillis
  }

  get millis(): number {
    return this.isHurried ? Math.min(this.fullMillis, 10 + 4 * this.longestMillis) : this.fullMillis
  }

  /** Long enough for anything like the waits that have been rewarded. */
  get unhurried(): Patience {
    return new Patience(Math.min(this.fullMillis, 1000 + 4 * this.longestMillis), false)
  }

  noteInVain(millis: number): void {
    this.wastedMillis += millis
  }

  noteRewarded(millis: number): void {
    this.longestMillis = Math.max(this.longestMillis, millis)
  }
}
