// The part of a recording that the timeline shows. Emits "change".

import { Emitter } from "../lib/events.js";

const SHORTEST_MS = 2000;

export class View extends Emitter {
  start = 0;

  constructor(duration) {
    super();
    this.length = this.duration = duration;
  }

  get end() {
    return this.start + this.length;
  }

  /** Where a time lies, from 0 at the left edge to 1 at the right. */
  shareOf(time) {
    return (time - this.start) / this.length;
  }

  timeAt(share) {
    return Math.round(Math.min(Math.max(this.start + share * this.length, 0), this.duration));
  }

  moveTo(start) {
    this.start = Math.min(Math.max(start, 0), this.duration - this.length);
    this.emit("change");
  }

  /** Zoom in by a factor. The time `around` keeps its place or, if it is out of sight, comes to the middle. */
  zoom(factor, around) {
    const share = this.shows(around) ? this.shareOf(around) : 0.5;
    this.length = Math.min(Math.max(this.length / factor, SHORTEST_MS), this.duration);
    this.moveTo(around - share * this.length);
  }

  shows(time) {
    return this.start <= time && time <= this.end;
  }

  reveal(time) {
    if (!this.shows(time)) this.moveTo(time - this.length / 10);
  }
}
