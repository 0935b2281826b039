// The selected turn or stretch, and what can be done about it.

import { button, fill, h, iconButton } from "../lib/dom.js";
import { instant, length, percent } from "../lib/format.js";
import { speakerAvatar } from "../parts/avatar.js";
import { confirm, give, giveFace, giveToAnyone, hasSpeech, nearest } from "./actions.js";
import { overlap } from "./review.js";

const BASES = { seen: "Seen speaking", heard: "Heard off screen", unattributed: "Fits no face or voice" };
// The row must not wrap, or the buttons under it would jump from turn to turn.
const MOST_CHIPS = 4;
const MOST_NAMED_CHIPS = 2;

export function inspector(review) {
  const element = h("section.inspector", { ariaLabel: "Selection" });
  const update = () => fill(element, review.selection && content(review));
  review.on("data selection", update);
  update();
  return element;
}

function content(review) {
  const { selection, stretch } = review;
  const speaker = review.speakers.get(selection.speaker_number);
  const isSpoken = hasSpeech(review, selection);
  const isSeen = (one) => one.seen.some((seen) => overlap(seen, selection));
  const when = `${instant(selection.start_ms)} – ${instant(selection.end_ms)}`;
  const chips = nearest(review)
    .map((other, index) => ({ other, key: String(index + 1) }))
    .filter(({ other }) => other !== speaker)
    .sort((a, b) => isSeen(b.other) - isSeen(a.other))
    .slice(0, MOST_CHIPS)
    .sort((a, b) => a.key - b.key)
    .map(({ other, key }, _, all) => {
      const title = `Give to ${other.speaker}`;
      const properties = { title, ariaLabel: title, onclick: () => give(review, other.person_id) };
      const name =
        (all.length === 1 || (all.length <= MOST_NAMED_CHIPS && other.name)) && h("bdi", other.speaker);
      return h("button.chip", properties, speakerAvatar(other), name, h("kbd", key));
    });
  return [
    h(
      "header",
      speakerAvatar(speaker),
      h(
        "div",
        h("h2", h("bdi", speaker.speaker)),
        h("small", `${when} · ${length(selection.end_ms - selection.start_ms)}`),
      ),
      stretch ? iconButton("close", "Clear the mark", () => review.mark(null)) : verdict(selection),
    ),
    h(
      "div.give",
      h("span.quiet", isSpoken ? "Give to" : "Add for"),
      chips,
      h("button.chip.plain", { onclick: () => giveToAnyone(review) }, "Other…"),
    ),
    h(
      "div.verdicts",
      button(isSpoken ? "check" : "plus", isSpoken ? "Confirm" : "Add a turn", () => confirm(review), {
        disabled: Boolean(selection.corrected),
      }),
      isSpoken && button("close", "Not speech", () => give(review, "nobody")),
      isSeen(speaker) && button("person", "Wrong face…", () => giveFace(review)),
    ),
  ];
}

function verdict(turn) {
  if (turn.corrected) return h("div.verdict", h("span.badge.done", "Checked"), h("small", "by a user"));
  const sureness = turn.basis === "unattributed" ? "Doubtful" : `${percent(turn.confidence)} sure`;
  return h(
    "div.verdict",
    h(turn.doubtful ? "span.badge.doubtful" : "span.badge", sureness),
    h("small", BASES[turn.basis]),
  );
}
