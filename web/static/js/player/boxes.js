// The boxes around faces, fetched a block of time ahead and moved with every frame.

import { get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { FRAME_MS } from "../lib/format.js";

const BLOCK_MS = 10_000;

export class Boxes {
  #element = h("div.boxes");
  #blocks = new Map();
  #drawn = new Map();
  #isFetching = false;
  #player;
  #speakerOf;

  /** `speakerOf(number)` gives the speaker of a face, or nothing to leave it unmarked. */
  constructor(player, speakerOf) {
    this.#player = player;
    this.#speakerOf = speakerOf;
    player.picture.append(this.#element);
    player.on("time", () => this.#draw());
  }

  /** Forget what was fetched, as after a correction. */
  reset() {
    this.#blocks = new Map();
    this.#drawn.clear();
    fill(this.#element);
    this.#draw();
  }

  #draw() {
    const { time, recordingId } = this.#player;
    if (recordingId === null) return;
    const pathOf = (block) => `/recordings/${recordingId}/faces?from_ms=${block}&to_ms=${block + BLOCK_MS}`;
    const block = time - (time % BLOCK_MS);
    const wanted = [pathOf(block), pathOf(block + BLOCK_MS)];
    this.#fetch(wanted);

    const visible = new Set();
    for (const face of this.#blocks.get(wanted[0]) ?? []) {
      const row = Math.floor((time - face.start_ms) / FRAME_MS);
      const speaker = this.#speakerOf(face.speaker_number);
      if (!face.boxes[row] || !speaker) continue;
      visible.add(face);
      this.#place(face, speaker, face.boxes[row], face.p_speaking[row] >= 0.5);
    }
    for (const [face, box] of this.#drawn) {
      if (visible.has(face)) continue;
      box.remove();
      this.#drawn.delete(face);
    }
  }

  #place(face, speaker, [x1, y1, x2, y2], isSpeaking) {
    if (!this.#drawn.has(face)) {
      const box = h("div.box", { "--colour": speaker.colour }, h("bdi", speaker.speaker));
      box.classList.toggle("bystander", !speaker.turns && !speaker.name);
      this.#drawn.set(face, this.#element.appendChild(box));
    }
    const box = this.#drawn.get(face);
    box.style.inset = [y1, 1 - x2, 1 - y2, x1].map((share) => `${share * 100}%`).join(" ");
    box.classList.toggle("speaking", isSpeaking);
    box.classList.toggle("high", y1 < 0.08);
  }

  /** One request at a time, so that scrubbing through hours does not queue up hundreds. */
  async #fetch(wanted) {
    const blocks = this.#blocks;
    const missing = wanted.find((path) => !blocks.has(path));
    if (!missing || this.#isFetching) return;
    for (const path of blocks.keys()) if (!wanted.includes(path)) blocks.delete(path);
    this.#isFetching = true;
    blocks.set(missing, []);
    try {
      blocks.set(missing, await get(missing));
    } finally {
      this.#isFetching = false;
      this.#draw();
    }
  }
}
