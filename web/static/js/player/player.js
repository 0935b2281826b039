// Playing recordings. Emits "time" as the clock moves, and "state" when it loads, starts or stops.

import { get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { Emitter } from "../lib/events.js";
import { emptyState } from "../parts/empty.js";
import { Conversion } from "./conversion.js";

export class Player extends Emitter {
  video = h("video", { playsInline: true, preload: "auto", disableRemotePlayback: true });
  /** Exactly covers the picture, for what is drawn over it. */
  picture = h("div.picture", this.video);
  #message = h("div.stage-message");
  element = h("div.stage", this.picture, this.#message);
  recordingId = null;
  /** In ms. It can be moved even if the footage cannot be had, so that the timeline still works. */
  time = 0;
  /** Aborted when the recording is left, so that nothing still under way for it touches the next. */
  #stay = new AbortController();
  #isLoaded = false;
  #wantsToPlay = false;
  #frame = 0;

  constructor() {
    super();
    const { video } = this;
    video.onclick = () => this.toggle();
    video.onloadedmetadata = () => {
      this.#isLoaded = true;
      if (video.videoWidth) this.picture.style.setProperty("--aspect", video.videoWidth / video.videoHeight);
      this.seek(this.time);
      if (this.#wantsToPlay) this.play();
    };
    video.ontimeupdate = () => this.#tick();
    video.onplay = video.onpause = () => {
      if (this.#isLoaded) this.#wantsToPlay = !video.paused;
      this.#tick();
      this.emit("state");
    };
    video.onwaiting = video.onseeking = () => {
      this.element.classList.add("waiting");
      this.#tick(); // A video that has ended seeks to its start by itself.
    };
    video.oncanplay = video.onseeked = () => this.element.classList.remove("waiting");
  }

  get isPlaying() {
    return this.#wantsToPlay;
  }

  async load(recordingId, time) {
    if (recordingId === this.recordingId) return this.seek(time);
    this.unload();
    const { signal } = (this.#stay = new AbortController());
    this.recordingId = recordingId;
    this.seek(time);
    this.element.classList.add("waiting");
    try {
      const playback = await get(`/recordings/${recordingId}/playback`);
      if (signal.aborted) return;
      if (!playback.has_picture) fill(this.#message, emptyState("voice", "Sound only"));
      if (!playback.file_type) return this.#convert(playback);
      this.video.onerror = () => this.#convert(playback);
      this.video.src = `/api/recordings/${recordingId}/file`;
    } catch (error) {
      if (!signal.aborted) this.#fail(error);
    }
  }

  seek(time) {
    this.time = Math.max(Math.round(time), 0);
    if (this.#isLoaded) this.video.currentTime = this.time / 1000;
    this.emit("time");
  }

  play() {
    if (this.element.classList.contains("unavailable")) return;
    this.#wantsToPlay = true;
    // It is rejected when a pause or another recording comes first, which is no fault.
    if (this.#isLoaded) this.video.play().catch(() => {});
    this.emit("state");
  }

  pause() {
    this.#wantsToPlay = false;
    this.video.pause();
    this.emit("state");
  }

  toggle() {
    if (this.isPlaying) this.pause();
    else this.play();
  }

  #convert(playback) {
    this.#isLoaded = false;
    this.video.onerror = () => this.#fail(new Error("The browser could not decode the converted video."));
    const { signal } = this.#stay;
    new Conversion(this.video, this.recordingId, playback)
      .run(() => this.time, signal)
      .catch((error) => signal.aborted || this.#fail(error));
  }

  unload() {
    this.#isLoaded = false;
    this.#stay.abort();
    this.video.onerror = null;
    this.video.removeAttribute("src");
    this.video.load();
    this.element.classList.remove("waiting", "unavailable");
    fill(this.#message);
  }

  #fail(error) {
    this.unload();
    this.pause();
    this.element.classList.add("unavailable");
    fill(this.#message, emptyState("film", "The footage cannot be played", error.message));
  }

  #tick() {
    cancelAnimationFrame(this.#frame);
    if (!this.#isLoaded) return;
    if (!this.video.paused) this.#frame = requestAnimationFrame(() => this.#tick());
    this.time = Math.round(this.video.currentTime * 1000);
    this.emit("time");
  }
}
