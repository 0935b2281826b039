// The panel under the video: controls, ruler, lanes, evidence and playhead.

import { button, h, iconButton } from "../lib/dom.js";
import { grouped } from "../lib/format.js";
import { transport } from "../player/transport.js";
import { stepToDoubt } from "./actions.js";
import { repaintWithin } from "./canvas.js";
import { evidence } from "./evidence.js";
import { onWheel } from "./gestures.js";
import { lanes } from "./lanes.js";
import { overview, ruler } from "./ruler.js";

const LEGEND = { seen: "Seen speaking", heard: "Off screen", present: "On screen", doubtful: "Doubtful" };

export function timeline(review) {
  const { view, player } = review;
  const tracks = h("div.tracks");
  const [clock, rows, curves] = [ruler(review), lanes(review, tracks), evidence(review)];
  const zoom = h(
    "div.track-head.zoom",
    iconButton("minus", "Zoom out", () => view.zoom(1 / 2, player.time)),
    iconButton("plus", "Zoom in", () => view.zoom(2, player.time)),
    iconButton("fit", "Show all", () => view.zoom(0, player.time)),
  );
  const parts = [h("div.track.ruler", zoom, h("div", overview(review), clock)), h("div", rows), curves];
  // The lanes scroll between the other two, so each has its own piece of the playhead.
  const playheads = parts.map(
    (part) => part.appendChild(h("div.playhead-range", h("div.playhead"))).firstChild,
  );
  tracks.append(...parts);
  onWheel(tracks, clock, view);

  function placePlayhead() {
    for (const playhead of playheads) {
      playhead.hidden = !view.shows(player.time);
      playhead.style.transform = `translateX(${view.shareOf(player.time) * 100}%)`;
    }
  }

  view.on("change", () => {
    clock.repaint();
    [rows, curves].forEach(repaintWithin);
    placePlayhead();
  });
  player.on("time", () => {
    // The view follows a playhead that runs off it, but not one that the user has panned away from.
    if (player.isPlaying && !playheads[0].hidden) view.reveal(player.time);
    placePlayhead();
  });
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => repaintWithin(tracks));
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
