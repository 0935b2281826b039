// One speaker's row of the timeline: who they are, and when they speak and are seen.

import { h, iconButton } from "../lib/dom.js";
import { length, percent } from "../lib/format.js";
import { speakerAvatar } from "../parts/avatar.js";
import { openMenu } from "../parts/menu.js";
import { nameField } from "../parts/name-field.js";
import { merge, rename } from "./actions.js";
import { canvas, fillBars, themed } from "./canvas.js";
import { onDrag } from "./gestures.js";
import { paintGrid } from "./ruler.js";

const RADIUS = 4;
const BAR = { top: 11, height: 22 };

export function lane(review, speaker) {
  const heard = speaker.spoken.filter((turn) => turn.basis === "heard");
  const others = speaker.spoken.filter((turn) => turn.basis !== "heard");
  const doubtful = speaker.spoken.filter((turn) => turn.doubtful);
  const stripes = stripesOf(speaker.colour);
  const { view } = review;

  const strip = canvas((context, width, height) => {
    const bars = (style, spans, ...shape) => {
      context.fillStyle = style;
      fillBars(context, view, width, spans, ...shape);
    };
    paintGrid(context, view, width, height);
    bars(themed("danger-wash"), review.recording.skipped, 0, height);
    bars(`${speaker.colour}24`, speaker.seen, BAR.top - 5, BAR.height + 10, RADIUS + 2);
    bars(speaker.colour, others, BAR.top, BAR.height, RADIUS);
    bars(context.createPattern(stripes, "repeat"), heard, BAR.top, BAR.height, RADIUS);
    bars(themed("doubt"), doubtful, BAR.top + BAR.height + 4, 4, 2);
    if (review.selection?.speaker_number === speaker.number) outline(context, review, width);
  });

  onDrag(strip, {
    click(share) {
      const time = view.timeAt(share);
      const turn = speaker.spoken.find((one) => one.start_ms <= time && time < one.end_ms);
      if (turn) return review.pick(turn, time);
      review.mark(null);
      review.seek(time);
    },
    drag(from, to, event, previous) {
      if (event.pointerType === "touch") return view.moveTo(view.start + (previous - to) * view.length);
      const [start_ms, end_ms] = [view.timeAt(Math.min(from, to)), view.timeAt(Math.max(from, to))];
      if (start_ms < end_ms) review.mark({ speaker_number: speaker.number, start_ms, end_ms });
    },
  });
  return h("div.track.lane", { role: "group", ariaLabel: speaker.speaker }, heading(review, speaker), strip);
}

function heading(review, speaker) {
  const talk = speaker.turns
    ? `${length(speaker.talk_ms)} · ${percent(speaker.talk_ms / review.talkMs)}`
    : "silent";
  if (speaker.person_id === null) {
    return h(
      "div.track-head",
      speakerAvatar(speaker),
      h("div", h("span.name", speaker.speaker), h("small", talk)),
    );
  }
  const name = nameField(speaker.speaker, speaker.name, (typed) => rename(review, speaker, typed));
  const more = iconButton("more", `Actions for ${speaker.speaker}`, () =>
    openMenu(more, [
      { icon: "pencil", text: "Change the name", onclick: () => name.click() },
      { icon: "merge", text: "Merge with…", onclick: () => merge(review, speaker) },
      { icon: "person", text: "All their turns in the archive", href: `/people/${speaker.person_id}` },
    ]),
  );
  return h("div.track-head", speakerAvatar(speaker), h("div", name, h("small", talk)), more);
}

function outline(context, { view, selection, stretch }, width) {
  const left = Math.max(view.shareOf(selection.start_ms) * width, -10);
  const right = Math.min(view.shareOf(selection.end_ms) * width, width + 10);
  if (right < left) return;
  context.beginPath();
  context.roundRect(left - 1.5, BAR.top - 2, right - left + 2.5, BAR.height + 4, RADIUS + 1.5);
  context.strokeStyle = themed("ink");
  context.lineWidth = 1.5;
  context.setLineDash(stretch ? [4, 3] : []);
  context.stroke();
}

function stripesOf(colour) {
  const tile = new OffscreenCanvas(6, 6);
  const context = tile.getContext("2d");
  context.fillStyle = `${colour}55`;
  context.fillRect(0, 0, 6, 6);
  context.strokeStyle = colour;
  context.lineWidth = 1.8;
  context.stroke(new Path2D("M-1 1 1-1M-1 7 7-1M5 7 7 5"));
  return tile;
}
