// The corrections that can be made on a recording's page.

import { instant } from "../lib/format.js";
import { pickPerson } from "../parts/picker.js";
import { toast } from "../parts/toast.js";
import { overlap } from "./review.js";

const NEW_SPEAKER = ["speaker_new", "person", "A new speaker, without a name"];
const UNATTRIBUTED = ["unattributed", "unknown", "Nobody known (unattributed)"];

const targetOf = (speaker) => speaker.person_id ?? "unattributed";

/** The speakers that the keys 1 to 9 stand for, in the order of their lanes. */
export function nearest(review) {
  return [...review.speakers.values()].filter((speaker) => speaker.person_id !== null).slice(0, 9);
}

export function hasSpeech(review, selection) {
  return review.speakers.get(selection.speaker_number).spoken.some((turn) => overlap(turn, selection));
}

/** Give the selected speech to someone. In a stretch that has none, add a turn for them. */
export function give(review, to, selection = review.selection) {
  if (!selection) return;
  const { start_ms, end_ms, speaker_number } = selection;
  if (!hasSpeech(review, selection))
    return review.corrections.make(`${review.path}/turns`, { start_ms, end_ms, to });
  const owner = review.speakers.get(speaker_number);
  const summary = to === targetOf(owner) ? `Confirmed ${owner.speaker} at ${instant(start_ms)}` : null;
  return review.corrections.make(
    `${review.path}/reassign`,
    { start_ms, end_ms, speaker_number, to },
    summary,
  );
}

export function confirm(review) {
  const { selection } = review;
  if (selection) return give(review, targetOf(review.speakers.get(selection.speaker_number)));
}

export async function giveToAnyone(review) {
  const { selection } = review;
  if (!selection) return;
  const title = `Who speaks at ${instant(selection.start_ms)}?`;
  const to = await choose(review, title, { words: [NEW_SPEAKER, UNATTRIBUTED], allowsNew: true });
  if (to !== null) await give(review, to, selection);
}

export async function giveFace(review) {
  const { start_ms, end_ms, speaker_number } = review.selection;
  const except = review.speakers.get(speaker_number).person_id;
  const to = await choose(review, "Whose face is it, in this shot?", {
    except,
    words: [NEW_SPEAKER],
    allowsNew: true,
  });
  if (to === null) return;
  await review.corrections.make(`${review.path}/reassign`, {
    start_ms,
    end_ms,
    speaker_number,
    to,
    face: true,
  });
}

export async function merge(review, speaker) {
  const other = await choose(review, `Merge ${speaker.speaker} with…`, { except: speaker.person_id });
  if (other !== null) await review.corrections.make("/merge", { people: [other, speaker.person_id] });
}

export function rename(review, speaker, name) {
  return review.corrections.make(`${review.path}/speakers/${speaker.number}/name`, { name });
}

/** Go to the next or previous doubtful turn, starting again at the far end. */
export function stepToDoubt(review, direction) {
  if (!review.doubtful.length) toast("No turn is doubtful");
  else if (!review.step(direction, (turn) => turn.doubtful))
    review.pick(review.doubtful.at(direction > 0 ? 0 : -1));
}

function choose(review, title, options) {
  review.player.pause();
  return pickPerson(title, { speakers: [...review.speakers.values()], ...options });
}
