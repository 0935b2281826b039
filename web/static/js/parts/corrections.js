// Making corrections, and taking them back.

import { get, post } from "../lib/api.js";
import { button, h } from "../lib/dom.js";
import { openDialog } from "./dialog.js";
import { toast } from "./toast.js";

export class Corrections {
  #own = new Set();
  #refresh;

  /** `refresh(outcome)` brings the page up to date. */
  constructor(refresh) {
    this.#refresh = refresh;
  }

  /** `summary` replaces the server's. */
  async make(path, body, summary) {
    const outcome = await post(path, body);
    this.#own.add(outcome.id);
    await this.#refresh(outcome);
    toast(summary ?? outcome.summary, outcome.id && (() => this.#takeBack(outcome.id)));
  }

  /** The archive has one history, so a correction that was not made on this page is shown first. */
  async undo() {
    const entries = await get("/history");
    if (!entries.length) toast("There is nothing to undo");
    else if (this.#own.has(entries[0].id)) await this.#takeBack(entries[0].id);
    else this.#showHistory(entries);
  }

  undoButton() {
    return button("undo", "Undo", () => this.undo(), { title: "Take back the latest correction" });
  }

  #showHistory(entries) {
    const when = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
    const takeBack = button("undo", "Undo this", () => {
      dialog.close();
      return this.#takeBack(entries[0].id);
    });
    const items = entries.map((entry, index) =>
      h(
        "li",
        h("div", entry.summary, h("small", when.format(new Date(entry.made_at)))),
        index === 0 && takeBack,
      ),
    );
    const why = h(
      "p.quiet",
      "The latest was made earlier or elsewhere. They are undone one by one, from the top.",
    );
    const dialog = openDialog("Corrections in this archive", why, h("ol.history", items));
  }

  async #takeBack(id) {
    const outcome = await post("/undo", { id });
    await this.#refresh(outcome);
    toast(outcome.summary);
  }
}
