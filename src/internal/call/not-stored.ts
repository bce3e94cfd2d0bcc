/** Stands for an undeclared error or a defect in a replayed outcome. Its tag is kept so that `stopOn` still sees it. */
export class NotStored extends Error {
  constructor(
    ref: string,
    readonly reasonTag: string | undefined
  ) {
    super(`The cause was not stored. It is in the log under ref ${ref}.`)
  }
}
