// The files that a search finds, fetched a page at a time as they come into sight.

import { get } from "../lib/api.js";

const PAGE = 50;

export class FilePages {
  total = null;
  #pages = new Map();
  #fresh = new Set();
  #isFetching = false;
  #query;

  constructor(query) {
    this.#query = query;
  }

  at(index) {
    return this.#pages.get(Math.floor(index / PAGE))?.[index % PAGE];
  }

  /** Have every page fetched again, but keep it on show until then. */
  expire() {
    this.#fresh.clear();
  }

  /** Fetch one page that these rows lack, and tell whether one was. A fast scroll so skips what it passes. */
  async fetchFor(first, stop) {
    const [low, high] = [first, Math.max(stop - 1, first)].map((index) => Math.floor(index / PAGE));
    const page = Array.from({ length: high - low + 1 }, (_, step) => low + step).find(
      (one) => !this.#fresh.has(one),
    );
    if (page === undefined || this.#isFetching) return false;
    this.#isFetching = true;
    this.#fresh.add(page);
    try {
      const { total, files } = await get("/files", { ...this.#query, offset: page * PAGE, limit: PAGE });
      this.total = total;
      this.#pages.set(page, files);
    } finally {
      this.#isFetching = false;
    }
    for (const kept of this.#pages.keys()) {
      if (Math.abs(kept - page) < 10) continue;
      this.#pages.delete(kept);
      this.#fresh.delete(kept);
    }
    return true;
  }
}
