// The state of a recording's page. Emits "data", "evidence" and "selection".

import { get } from "../lib/api.js";
import { Emitter, latestOnly } from "../lib/events.js";
import { Player } from "../player/player.js";
import { Corrections } from "../parts/corrections.js";
import { View } from "./view.js";

// A seek may land a little before the time that was asked for.
const SLACK_MS = 60;
const RESTART_AFTER_MS = 1000;

export class Review extends Emitter {
  player = new Player();
  corrections = new Corrections(() => this.#reload(get(this.path)));
  curves = null;
  /** The turn that corrections apply to: the one picked, or else the latest to have begun. */
  turn = null;
  /** A marked `{speaker_number, start_ms, end_ms}`, which takes the turn's place until it is cleared. */
  stretch = null;
  #picked = null;
  #faces = null;
  #reload = latestOnly((timeline) => this.#take(timeline));
  #loadCurves = latestOnly((curves) => {
    this.curves = curves;
    this.emit("evidence");
  });

  constructor(timeline) {
    super();
    this.path = `/recordings/${timeline.recording.id}`;
    this.view = new View(timeline.recording.duration_ms);
    this.#take(timeline);
    this.player.on("time", () => this.#follow());
  }

  get selection() {
    return this.stretch ?? this.turn;
  }

  loadEvidence() {
    return this.#loadCurves(get(`${this.path}/evidence`));
  }

  seek(time) {
    const within = Math.min(Math.max(time, 0), this.view.duration);
    this.view.reveal(within);
    this.player.seek(within);
  }

  pick(turn, time = turn.start_ms) {
    this.#picked = turn;
    this.mark(null);
    this.seek(time);
  }

  mark(stretch) {
    this.stretch = stretch;
    this.emit("selection");
  }

  /** Go to the next (1) or previous (-1) turn of those that `suits`. Tell whether there was one. */
  step(direction, suits = () => true) {
    if (!this.turn) return false;
    const since = this.player.time - this.turn.start_ms;
    const includesThis = direction > 0 ? since < -SLACK_MS : since > RESTART_AFTER_MS;
    const first = this.turn.index + (includesThis ? 0 : direction);
    const found =
      direction > 0
        ? this.turns.find((turn) => turn.index >= first && suits(turn))
        : this.turns.findLast((turn) => turn.index <= first && suits(turn));
    if (found) this.pick(found);
    return Boolean(found);
  }

  turnsAt(time) {
    return this.turns.filter((turn) => turn.start_ms <= time && time < turn.end_ms);
  }

  #take({ recording, speakers, turns, appearances, exports }) {
    const faces = JSON.stringify([recording.run_id, appearances]);
    // The evidence changes only when faces change hands.
    if (this.#faces && faces !== this.#faces) this.loadEvidence();
    this.#faces = faces;
    Object.assign(this, { recording, turns, exports, stretch: null });
    turns.forEach((turn, index) => (turn.index = index));
    this.doubtful = turns.filter((turn) => turn.doubtful);
    this.speakers = new Map(speakers.map((one) => [one.number, { ...one, spoken: [], seen: [] }]));
    this.talkMs = speakers.reduce((sum, speaker) => sum + speaker.talk_ms, 0);
    for (const turn of turns) this.speakers.get(turn.speaker_number).spoken.push(turn);
    for (const seen of appearances) this.speakers.get(seen.speaker_number).seen.push(seen);
    this.#picked = turns.find(
      ({ start_ms, end_ms }) => start_ms === this.turn?.start_ms && end_ms === this.turn.end_ms,
    );
    this.turn = this.#current();
    this.emit("data");
  }

  #follow() {
    const turn = this.#current();
    if (turn === this.turn) return;
    this.turn = turn;
    this.emit("selection");
  }

  #current() {
    const { time } = this.player;
    const picked = this.#picked;
    if (picked && picked.start_ms - SLACK_MS <= time && time < picked.end_ms) return picked;
    this.#picked = null;
    return this.turnsAt(time).at(-1) ?? this.turns.findLast((turn) => turn.start_ms <= time) ?? this.turns[0];
  }
}

export const overlap = (one, other) => one.start_ms < other.end_ms && other.start_ms < one.end_ms;
