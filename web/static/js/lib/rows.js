// A list of any length that keeps only the rows in sight. Its CSS gives `--row`, their height in pixels.

import { h } from "./dom.js";
import { afterPause, eachFrame } from "./events.js";

const SPARE_ROWS = 6;
const SETTLE_MS = 80;

export class Rows {
  #shown = new Map();
  #count = 0;
  #source;
  #scroller;
  first = 0;
  stop = 0;

  /** `source` has `row(index)`, `key(index)`, which changes when the row must, and perhaps `moved()`. */
  constructor(source, scroller = null) {
    this.#source = source;
    this.#scroller = scroller;
    this.element = h("div.rows", { role: "list" });
    const update = eachFrame(() => this.update());
    const settle = afterPause(SETTLE_MS, () => this.element.classList.remove("scrolling"));
    (scroller ?? window).addEventListener("scroll", () => {
      this.element.classList.add("scrolling");
      settle();
      update();
    });
    if (!scroller) addEventListener("resize", update);
    new ResizeObserver(update).observe(scroller ?? this.element);
  }

  get height() {
    return parseFloat(getComputedStyle(this.element).getPropertyValue("--row"));
  }

  update(count = this.#count) {
    this.#count = count;
    this.element.style.setProperty("--count", count);
    if (!this.element.isConnected) return;
    const top = this.#scroller?.scrollTop ?? -this.element.getBoundingClientRect().top;
    const bottom = top + (this.#scroller?.clientHeight ?? innerHeight);
    this.first = Math.max(Math.floor(top / this.height) - SPARE_ROWS, 0);
    this.stop = Math.min(Math.ceil(bottom / this.height) + SPARE_ROWS, count);
    for (const [index, { row, key }] of this.#shown) {
      if (index < this.first || index >= this.stop || key !== this.#source.key(index)) {
        row.remove();
        this.#shown.delete(index);
      }
    }
    // Rows that stay are never moved, so they keep the focus; new ones go in between, in order.
    for (let index = this.stop - 1; index >= this.first; index--) {
      if (this.#shown.has(index)) continue;
      const row = h("div", { role: "listitem", "--index": index }, this.#source.row(index));
      this.element.insertBefore(row, this.at(index + 1) ?? null);
      this.#shown.set(index, { row, key: this.#source.key(index) });
    }
    this.#source.moved?.();
  }

  at(index) {
    return this.#shown.get(index)?.row;
  }

  indexHolding(element) {
    return [...this.#shown.keys()].find((index) => this.at(index).contains(element));
  }

  reveal(index) {
    const { scrollTop, clientHeight } = this.#scroller;
    const top = index * this.height;
    if (top < scrollTop || top + this.height > scrollTop + clientHeight) {
      this.#scroller.scrollTop = top - clientHeight / 3;
    }
  }
}
