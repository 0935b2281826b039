// A person's turns across the archive, played one after another. Emits "data" and "selection".

import { get } from "../lib/api.js";
import { Emitter } from "../lib/events.js";
import { Player } from "../player/player.js";

export class Reel extends Emitter {
  player = new Player();
  turns = [];
  /** The person in each recording, by its id. */
  speakers = new Map();
  index = -1;
  #next = "0-0";
  #fetching = null;
  #isMoving = false;
  #personId;

  constructor(personId) {
    super();
    this.#personId = personId;
    this.player.on("time", () => {
      if (this.player.isPlaying && this.player.time >= this.turn?.end_ms) this.#playOn();
    });
    // A turn may last to the very end of its recording, where the video stops by itself.
    this.player.video.addEventListener("ended", () => this.#playOn());
  }

  get turn() {
    return this.turns[this.index];
  }

  /** Fetch the next page, if there is one. */
  fetchMore() {
    if (!this.#next) return;
    this.#fetching ??= get(`/people/${this.#personId}/turns`, { after: this.#next })
      .then(({ turns, speakers, next }) => {
        this.#next = next;
        this.turns.push(...turns);
        for (const speaker of speakers) this.speakers.set(speaker.recording_id, speaker);
        this.emit("data");
      })
      .finally(() => (this.#fetching = null));
    return this.#fetching;
  }

  /** Go to a turn, and tell whether there is one. */
  async go(index) {
    while (index >= this.turns.length && this.#next) await this.fetchMore();
    if (!this.turns[index]) return false;
    this.index = index;
    this.emit("selection");
    this.player.load(this.turn.recording_id, this.turn.start_ms);
    return true;
  }

  async #playOn() {
    if (this.#isMoving) return;
    this.#isMoving = true;
    try {
      if (await this.go(this.index + 1)) return this.player.play();
      this.player.pause();
      await this.go(this.index);
    } finally {
      this.#isMoving = false;
    }
  }
}
