// A person's turns, under a heading for each recording.

import { h, iconButton } from "../lib/dom.js";
import { counted, instant, length } from "../lib/format.js";
import { Rows } from "../lib/rows.js";
import { speakerAvatar } from "../parts/avatar.js";
import { openMenu } from "../parts/menu.js";
import { turnMarks } from "../parts/turn-marks.js";

const FETCH_WITHIN_ROWS = 40;

/** `split(speaker)` is offered for each recording, if it is given. */
export function reelList(reel, split) {
  let entries = [];
  const scroller = h("div.turn-list");
  const row = (index) =>
    typeof entries[index] === "number" ? turnRow(reel, entries[index]) : heading(entries[index], split);
  const rows = new Rows({ row, key: (index) => index, moved }, scroller);
  scroller.append(rows.element);

  function moved() {
    for (const one of rows.element.querySelectorAll(".turn"))
      one.ariaCurrent = Number(one.value) === reel.index;
    if (rows.stop > entries.length - FETCH_WITHIN_ROWS) reel.fetchMore();
  }
  function update() {
    let index = 0;
    entries = [];
    for (const speaker of reel.speakers.values()) {
      entries.push(speaker);
      while (reel.turns[index]?.recording_id === speaker.recording_id) entries.push(index++);
    }
    rows.update(entries.length);
  }
  reel.on("data", update);
  reel.on("selection", () => {
    if (reel.index > 0) rows.reveal(entries.indexOf(reel.index));
    moved();
  });
  update();
  return scroller;
}

function heading(speaker, split) {
  const href = `/recordings/${speaker.recording_id}`;
  const more = iconButton("more", `Actions for ${speaker.recording}`, () =>
    openMenu(more, [
      { icon: "film", text: "Open the recording", href },
      split && { icon: "split", text: "This is someone else", onclick: () => split(speaker) },
    ]),
  );
  const talk = h("small", speaker.turns ? counted(speaker.turns, "turn") : "silent");
  return h(
    "div.reel-heading",
    speakerAvatar(speaker),
    h("a", { href }, h("bdi", speaker.recording)),
    talk,
    more,
  );
}

function turnRow(reel, index) {
  const turn = reel.turns[index];
  const onclick = async () => (await reel.go(index)) && reel.player.play();
  const { colour } = reel.speakers.get(turn.recording_id);
  // The bar's length says at a glance which turns are speeches, and which a word or two.
  const share = Math.min(Math.sqrt((turn.end_ms - turn.start_ms) / 30_000), 1);
  return h(
    "button.turn",
    { value: index, "--colour": colour, onclick },
    h("time", instant(turn.start_ms)),
    h("span.extent", h("i", { "--share": share })),
    turnMarks(turn),
    h("small", length(turn.end_ms - turn.start_ms)),
  );
}
