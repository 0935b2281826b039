// The timeline's clock, and the map of the whole recording above it.

import { h } from "../lib/dom.js";
import { clock } from "../lib/format.js";
import { canvas, fillBars, themed } from "./canvas.js";
import { onDrag } from "./gestures.js";
import { View } from "./view.js";

const STEPS_S = [
  0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 86_400,
];
const LABEL_PIXELS = 72;

function ticks(view, width) {
  const step =
    1000 * (STEPS_S.find((seconds) => (seconds * 1000 * width) / view.length >= LABEL_PIXELS) ?? 86_400);
  const found = [];
  for (let time = Math.ceil(view.start / step) * step; time < view.end; time += step) {
    found.push({ x: Math.round(view.shareOf(time) * width), label: clock(time, { tenths: step < 1000 }) });
  }
  return found;
}

export function paintGrid(context, view, width, height) {
  context.fillStyle = themed("grid");
  for (const { x } of ticks(view, width)) context.fillRect(x, 0, 1, height);
}

export function ruler(review) {
  const { view } = review;
  const strip = canvas((context, width, height) => {
    context.font = `11px ${themed("sans")}`;
    for (const { x, label } of ticks(view, width)) {
      context.fillStyle = themed("line-strong");
      context.fillRect(x, 7, 1, height);
      context.fillStyle = themed("quiet");
      if (x + 5 + context.measureText(label).width < width) context.fillText(label, x + 5, 16);
    }
  });
  const seek = (share) => review.seek(view.timeAt(Math.min(Math.max(share, 0), 1)));
  onDrag(strip, { click: seek, drag: (_, share) => seek(share) });
  return strip;
}

export function overview(review) {
  const { view } = review;
  const whole = new View(view.duration);
  const strip = canvas((context, width, height) => {
    // A thin row each, so that thousands of turns still show who talks when.
    const talkers = [...review.speakers.values()].filter((speaker) => speaker.turns);
    const rows = Math.min(talkers.length, 6);
    talkers.forEach((speaker, index) => {
      context.fillStyle = speaker.colour;
      const rowHeight = Math.min((height - 6) / rows, 5);
      const top = (height - rows * rowHeight) / 2 + (index % rows) * rowHeight;
      fillBars(context, whole, width, speaker.spoken, top, rowHeight);
    });
  });
  const frame = h("div.overview-frame");
  const place = () => {
    frame.style.left = `${whole.shareOf(view.start) * 100}%`;
    frame.style.width = `${(view.length / view.duration) * 100}%`;
  };
  review.on("data", strip.repaint);
  view.on("change", place);
  place();
  const centre = (share) => view.moveTo(share * view.duration - view.length / 2);
  onDrag(strip, { click: centre, drag: (_, share) => centre(share) });
  return h("div.overview", { title: "The whole recording" }, strip, frame);
}
