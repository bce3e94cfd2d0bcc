/** A binary heap that gives out the lowest `index` first. */
export class Heap<A extends { readonly index: number }> {
  private readonly items: Array<A> = []

  push(item: A): void {
    let at = this.items.length
    for (let parent = (at - 1) >> 1; at > 0 && this.items[parent]!.index > item.index; parent = (at - 1) >> 1) {
      this.items[at] = this.items[parent]!
      at = parent
    }
    this.items[at] = item
  }

  pop(): A | undefined {
    const { items } = this
    const top = items[0]
    const last = items.pop()
    if (last === undefined || items.length === 0) return top
    let at = 0
    for (let child = 1; child < items.length; child = 2 * at + 1) {
      if (child + 1 < items.length && items[child + 1]!.index < items[child]!.index) child++
      if (items[child]!.index >= last.index) break
      items[at] = items[child]!
      at = child
    }
    items[at] = last
    return top
  }
}
