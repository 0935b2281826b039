// The signs that go with a turn in a list.

import { h, icon } from "../lib/dom.js";

function mark(kind, iconName, title) {
  return h(`span.mark.${kind}`, { title, role: "img", ariaLabel: title }, icon(iconName));
}

export function turnMarks(turn) {
  return h(
    "span.marks",
    turn.basis === "heard" && mark("heard", "voice", "Heard off screen"),
    turn.doubtful && mark("doubtful", "flag", "Doubtful"),
    turn.corrected && mark("checked", "check", "Checked by a user"),
  );
}
