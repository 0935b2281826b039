// The speakers' lanes. Only those in sight exist, as a recording may have thousands.

import { Rows } from "../lib/rows.js";
import { repaintWithin } from "./canvas.js";
import { lane } from "./lane.js";

/** `scroller` also holds the ruler and the evidence, which stay in place over the lanes. */
export function lanes(review, scroller) {
  let speakers = [];
  const rows = new Rows(
    { row: (index) => lane(review, speakers[index]), key: (index) => speakers[index] },
    scroller,
  );
  const indexOf = (number) => speakers.findIndex((speaker) => speaker.number === number);

  function rebuild() {
    // The next name may be half typed by the time that the last one has been saved.
    const typing = rows.element.querySelector("input");
    const edited = typing && speakers[rows.indexHolding(typing)].number;
    if (typing) typing.onblur = null;
    speakers = [...review.speakers.values()];
    rows.update(speakers.length);
    rows.at(indexOf(edited))?.querySelector("button.name")?.click();
    const resumed = rows.element.querySelector("input");
    if (resumed) {
      resumed.value = typing.value;
      resumed.setSelectionRange(typing.selectionStart, typing.selectionEnd);
    }
  }

  function reveal() {
    if (!review.selection || review.player.isPlaying) return;
    const top = indexOf(review.selection.speaker_number) * rows.height;
    const room = scroller.clientHeight - (scroller.scrollHeight - rows.element.offsetHeight);
    scroller.scrollTop = Math.min(Math.max(scroller.scrollTop, top + rows.height - room), top);
  }

  review.on("data", rebuild);
  requestAnimationFrame(reveal); // By then the lanes are in the page.
  review.on("selection", () => {
    repaintWithin(rows.element);
    reveal();
  });
  rebuild();
  return rows.element;
}
