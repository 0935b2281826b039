// The panel under the video: controls, ruler, lanes, evidence and playhead.

import { button, fill, h, iconButton } from "../lib/dom.js";
import { grouped } from "../lib/format.js";
import { transport } from "../player/transport.js";
import { stepToDoubt } from "./actions.js";
import { evidence } from "./evidence.js";
import { onWheel } from "./gestures.js";
import { lane } from "./lane.js";
import { overview, ruler } from "./ruler.js";

const LEGEND = { seen: "Seen speaking", heard: "Off screen", present: "On screen", doubtful: "Doubtful" };

export function timeline(review) {
  const { view, player } = review;
  const [clock, map, curves] = [ruler(review), overview(review), evidence(review)];
  const zoom = h(
    "div.track-head.zoom",
    iconButton("minus", "Zoom out", () => view.zoom(1 / 2, player.time)),
    iconButton("plus", "Zoom in", () => view.zoom(2, player.time)),
    iconButton("fit", "Show all", () => view.zoom(0, player.time)),
  );
  const list = h("div.lanes");
  const top = h("div.track.ruler", zoom, h("div", map.element, clock.element));
  const parts = [top, h("div", list), curves.element];
  // The lanes scroll between the other two, so each has its own piece of the playhead.
  const playheads = parts.map(
    (part) => part.appendChild(h("div.playhead-range", h("div.playhead"))).firstChild,
  );
  const tracks = h("div.tracks", parts);
  onWheel(tracks, clock.element, view);

  let lanes = [];
  function buildLanes() {
    const speakers = [...review.speakers.values()];
    const allTalkMs = speakers.reduce((sum, speaker) => sum + speaker.talk_ms, 0);
    // The next name may be half typed by the time that the last one has been saved.
    const typing = list.querySelector("input");
    const edited = lanes.find(({ element }) => element.contains(typing));
    if (typing) typing.onblur = null;
    for (const { strip } of lanes) strip.release();
    lanes = speakers.map((speaker) => lane(review, speaker, allTalkMs));
    fill(
      list,
      lanes.map(({ element }) => element),
    );
    lanes
      .find(({ number }) => number === edited?.number)
      ?.element.querySelector("button.name")
      .click();
    const resumed = list.querySelector("input");
    if (resumed) {
      resumed.value = typing.value;
      resumed.setSelectionRange(typing.selectionStart, typing.selectionEnd);
    }
    map.strip.redraw();
  }
  function redraw() {
    for (const { strip } of [...lanes, curves, { strip: clock }]) strip.redraw();
  }
  function placePlayhead() {
    for (const playhead of playheads) {
      playhead.hidden = !view.shows(player.time);
      playhead.style.transform = `translateX(${view.shareOf(player.time) * 100}%)`;
    }
  }
  function revealLane() {
    const row = lanes.find(({ number }) => number === review.selection?.speaker_number)?.element;
    if (!row || player.isPlaying) return;
    const { top: upper, bottom: lower } = row.getBoundingClientRect();
    const above = upper - top.getBoundingClientRect().bottom;
    tracks.scrollTop += Math.min(above, 0) + Math.max(lower - curves.element.getBoundingClientRect().top, 0);
  }

  review.on("data", buildLanes);
  review.on("selection", () => {
    for (const { strip } of lanes) strip.redraw();
    revealLane();
  });
  view.on("change", () => {
    redraw();
    placePlayhead();
  });
  player.on("time", () => {
    // The view follows a playhead that runs off it, but not one that the user has panned away from.
    if (player.isPlaying && !playheads[0].hidden) view.reveal(player.time);
    placePlayhead();
  });
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
  buildLanes();
  placePlayhead();
  return h("section.card.timeline", { ariaLabel: "Timeline" }, toolbar(review), tracks);
}

function toolbar(review) {
  const count = h("span.count");
  const doubt = button("flag", "Next doubtful", () => stepToDoubt(review, 1));
  doubt.append(count);
  function update() {
    doubt.disabled = !review.doubtful.length;
    count.textContent = grouped(review.doubtful.length);
  }
  review.on("data", update);
  update();
  const steps = {
    previous: () => review.step(-1),
    next: () => review.step(1),
    duration: review.view.duration,
  };
  const legend = Object.entries(LEGEND).map(([mark, meaning]) => h("li", h(`i.${mark}`), meaning));
  return h("div.toolbar", transport(review.player, steps), doubt, h("ul.legend", legend));
}
