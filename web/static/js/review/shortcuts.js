// The keys of a recording's page.

import { FRAME_MS } from "../lib/format.js";
import { bindKeys } from "../parts/keys.js";
import { confirm, give, giveToAnyone, nearest, stepToDoubt } from "./actions.js";

export function bindShortcuts(review) {
  const { player, view } = review;
  const skip = (ms) => (event) => review.seek(player.time + ms * (event.shiftKey ? 10 : 1));
  const zoom = (factor) => () => view.zoom(factor, player.time);
  const giveTo = (index) => () => nearest(review)[index] && give(review, nearest(review)[index].person_id);
  const digits = Object.fromEntries(Array.from({ length: 9 }, (_, index) => [index + 1, giveTo(index)]));
  const [next, previous] = [() => review.step(1), () => review.step(-1)];
  return bindKeys(
    [
      [["Space"], "Play or pause", { " ": () => player.toggle() }],
      [["N", "P"], "Next or previous turn", { n: next, p: previous }],
      [
        ["D"],
        "Next doubtful turn; with Shift, the previous",
        { d: () => stepToDoubt(review, 1), D: () => stepToDoubt(review, -1) },
      ],
      [
        ["←", "→"],
        "A second back or on; with Shift, ten",
        { ArrowLeft: skip(-1000), ArrowRight: skip(1000) },
      ],
      [[",", "."], "A frame back or on", { ",": skip(-FRAME_MS), ".": skip(FRAME_MS) }],
      [
        ["+", "−", "0"],
        "Zoom in, out, or to the whole",
        { "+": zoom(2), "=": zoom(2), "-": zoom(1 / 2), 0: zoom(0) },
      ],
      [["1–9"], "Give the turn to that lane's speaker", digits],
      [["G"], "Give the turn to anyone", { g: () => giveToAnyone(review) }],
      [["C"], "Confirm the turn", { c: () => confirm(review) }],
      [["X"], "Strike the turn out: it is not speech", { x: () => give(review, "nobody") }],
      [["Z"], "Undo", { z: () => review.corrections.undo() }],
      [["Esc"], "Clear the marked stretch", { Escape: () => review.mark(null) }],
    ],
    [
      ["Drag in a lane", "Mark a stretch, to correct part of a turn or add one"],
      ["Ctrl + wheel", "Zoom; with Shift instead, pan"],
    ],
  );
}
