// Feeding a video element with segments that the server converts, a little ahead of what is being watched.

import { request } from "../lib/api.js";
import { once } from "../lib/events.js";

const AHEAD = 2;
const MOST_KEPT = 20;

export class Conversion {
  #source = new (window.MediaSource ?? window.ManagedMediaSource)();
  #kept = new Set();
  #fetching = null;
  #video;
  #path;
  #playback;
  #buffer;

  constructor(video, recordingId, playback) {
    this.#video = video;
    this.#path = `/recordings/${recordingId}/segments`;
    this.#playback = playback;
  }

  /** Go on until the signal aborts. `now()` is the time being watched, in ms. */
  async run(now, signal) {
    const { segment_ms, duration_ms, segment_type } = this.#playback;
    const last = Math.ceil(duration_ms / segment_ms) - 1;
    const current = () => Math.min(Math.floor(now() / segment_ms), last);
    const wanted = () => {
      const near = Array.from({ length: AHEAD + 1 }, (_, step) => current() + step);
      return near.find((index) => index <= last && !this.#kept.has(index));
    };
    let wake;
    const moved = () => {
      if (this.#fetching && this.#fetching.index !== wanted()) this.#fetching.controller.abort();
      wake?.();
    };
    for (const name of ["seeking", "timeupdate"]) this.#video.addEventListener(name, moved, { signal });
    signal.addEventListener("abort", () => this.#fetching?.controller.abort());

    await this.#open(segment_type);
    while (!signal.aborted) {
      const index = wanted();
      if (index === undefined) {
        if (this.#kept.has(last) && this.#source.readyState === "open") this.#source.endOfStream();
        await new Promise((resolve) => (wake = resolve));
      } else {
        await this.#makeRoom(current());
        await this.#append(index);
      }
    }
  }

  async #open(type) {
    if (!this.#source.constructor.isTypeSupported(type))
      throw new Error("This browser plays no H.264 or AAC.");
    const url = URL.createObjectURL(this.#source);
    this.#video.src = url;
    await once(this.#source, "sourceopen");
    URL.revokeObjectURL(url);
    this.#source.duration = this.#playback.duration_ms / 1000;
    this.#buffer = this.#source.addSourceBuffer(type);
  }

  async #append(index) {
    const controller = new AbortController();
    this.#fetching = { index, controller };
    try {
      const data = await (
        await request(`${this.#path}/${index}`, { signal: controller.signal })
      ).arrayBuffer();
      this.#buffer.timestampOffset = this.#startOf(index);
      this.#buffer.appendBuffer(data);
      this.#kept.add(index);
      await once(this.#buffer, "updateend");
    } catch (error) {
      if (!controller.signal.aborted) throw error;
    } finally {
      this.#fetching = null;
    }
  }

  /** Left to itself, a browser would drop segments without saying which. */
  async #makeRoom(current) {
    if (this.#kept.size < MOST_KEPT) return;
    const [furthest] = [...this.#kept].sort((a, b) => Math.abs(b - current) - Math.abs(a - current));
    this.#kept.delete(furthest);
    this.#buffer.remove(this.#startOf(furthest), this.#startOf(furthest + 1));
    await once(this.#buffer, "updateend");
  }

  #startOf(index) {
    return (index * this.#playback.segment_ms) / 1000;
  }
}
