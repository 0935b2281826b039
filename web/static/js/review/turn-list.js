// Every turn of the recording, in order, following the playhead.

import { h } from "../lib/dom.js";
import { instant, length, sentence } from "../lib/format.js";
import { Rows } from "../lib/rows.js";
import { emptyState } from "../parts/empty.js";
import { tabs } from "../parts/search.js";
import { turnMarks } from "../parts/turn-marks.js";

export function turnList(review) {
  let listed = "turns";
  const scroller = h("div.turn-list");
  const rows = new Rows(
    { row: (index) => row(review, review[listed][index]), key: (index) => review[listed][index], moved },
    scroller,
  );
  const choice = tabs({ turns: "Turns", doubtful: "Doubtful" }, listed, (value) => {
    listed = value;
    update();
  });

  function moved() {
    for (const one of rows.element.querySelectorAll("button"))
      one.ariaCurrent = Number(one.value) === review.turn?.index;
  }
  function follow() {
    const index = review[listed].indexOf(review.turn);
    // Rows must not slide away under a pointer that is about to click one.
    if (index >= 0 && !(review.player.isPlaying && scroller.matches(":hover"))) rows.reveal(index);
    moved();
  }
  function update() {
    choice.counts({ turns: review.turns.length, doubtful: review.doubtful.length });
    const content = review[listed].length ? rows.element : nothing(review);
    if (content !== scroller.firstChild) scroller.replaceChildren(content);
    rows.update(review[listed].length);
    follow();
  }
  review.on("data", update);
  review.on("selection", follow);
  update();
  return [choice.element, scroller];
}

function row(review, turn) {
  const speaker = review.speakers.get(turn.speaker_number);
  return h(
    "button.turn",
    { value: turn.index, "--colour": speaker.colour, onclick: () => review.pick(turn) },
    h("time", instant(turn.start_ms)),
    h("i.dot"),
    h("bdi", speaker.speaker),
    turnMarks(turn),
    h("small", length(turn.end_ms - turn.start_ms)),
  );
}

function nothing({ turns, recording }) {
  if (turns.length) return emptyState("check", "Nothing is doubtful");
  return emptyState(
    "muted",
    "No turns",
    recording.note && sentence(recording.note.replace(/^no turns: /, "")),
  );
}
