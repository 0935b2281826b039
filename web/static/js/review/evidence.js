// The evidence under the lanes: how much information each mouth shares with the sound.

import { h } from "../lib/dom.js";
import { canvas, themed } from "./canvas.js";
import { onDrag } from "./gestures.js";
import { paintGrid } from "./ruler.js";

const MARGIN = 8;
const PIXELS_A_POINT = 3;

export function evidence(review) {
  const { view } = review;
  let most = 1;
  const scale = h("small", "MI");
  const strip = canvas((context, width, height) => {
    paintGrid(context, view, width, height);
    if (review.curves?.length === 0) {
      context.fillStyle = themed("quiet");
      context.font = `12px ${themed("sans")}`;
      context.fillText("No face was scored.", 12, height / 2 + 4);
    }
    context.lineJoin = context.lineCap = "round";
    context.lineWidth = view.length / width > 200 ? 1 : 1.75;
    for (const curve of review.curves ?? []) {
      const speaker = review.speakers.get(curve.speaker_number);
      if (!speaker || curve.times_ms.at(-1) < view.start || curve.times_ms[0] > view.end) continue;
      const line = points(curve, view, width).map(([x, bits]) => [
        x,
        height - MARGIN - (bits / most) * (height - 2 * MARGIN),
      ]);
      context.beginPath();
      context.moveTo(line[0][0] - 0.5, line[0][1]);
      for (const point of line) context.lineTo(...point);
      context.strokeStyle = speaker.colour;
      context.stroke();
    }
  });
  review.on("evidence", () => {
    const highest = review.curves.flatMap((curve) => curve.bits).reduce((a, b) => Math.max(a, b), 0);
    most = Math.ceil(highest * 10) / 10 || 1;
    scale.textContent = `MI, 0 to ${most} ${most === 1 ? "bit" : "bits"}`;
    element.ariaBusy = false;
    strip.repaint();
  });
  onDrag(strip, {
    click: (share) => review.seek(view.timeAt(share)),
    drag: (_, to, __, previous) => view.moveTo(view.start + (previous - to) * view.length),
  });
  const title = "Mutual information of each mouth's motion and the sound, in each window";
  const head = h("div.track-head", { title }, h("div", h("span.name", "Lips and sound"), scale));
  const element = h("div.track.evidence", { ariaBusy: true }, head, strip);
  return element;
}

/** The points in view and one beyond each edge. Windows that crowd together give their mean. */
function points({ times_ms, bits }, view, width) {
  // Cells are fixed in time, so that the line does not shimmer as it is panned.
  const cellMs = (PIXELS_A_POINT * view.length) / width;
  const cells = [];
  times_ms.forEach((time, index) => {
    if (times_ms[index + 1] < view.start || times_ms[index - 1] > view.end) return;
    const number = Math.floor(time / cellMs);
    if (cells.at(-1)?.number !== number) cells.push({ number, count: 0, time: 0, bits: 0 });
    const cell = cells.at(-1);
    cell.count += 1;
    cell.time += time;
    cell.bits += bits[index];
  });
  return cells.map((cell) => [view.shareOf(cell.time / cell.count) * width, cell.bits / cell.count]);
}
