// One recording: its video, timeline and turns.

import { get, recall, remember } from "../lib/api.js";
import { button, fill, h, iconButton, setTitle, spans } from "../lib/dom.js";
import { afterPause } from "../lib/events.js";
import { clock, counted } from "../lib/format.js";
import { openMenu } from "../parts/menu.js";
import { Boxes } from "../player/boxes.js";
import { inspector } from "../review/inspector.js";
import { overlap, Review } from "../review/review.js";
import { bindShortcuts } from "../review/shortcuts.js";
import { timeline } from "../review/timeline.js";
import { turnList } from "../review/turn-list.js";

const FORMATS = {
  csv: "Turns for a spreadsheet",
  json: "Everything, as JSON",
  vtt: "WebVTT subtitles",
  srt: "SubRip subtitles",
  eaf: "ELAN",
  textgrid: "Praat",
  otio: "OpenTimelineIO",
  rttm: "RTTM, for scoring",
  uem: "UEM, for scoring",
  faces: "Face boxes",
};
// Beyond this, single turns are too thin to click, so the timeline opens on a part.
const OPENING_VIEW_MS = 300_000;

export async function show(main, id) {
  const review = new Review(await get(`/recordings/${id}`));
  const { player, recording, view } = review;
  const start = Math.min(Math.max(Number(recall("t")) * 1000 || 0, 0), view.duration);
  setTitle(recording.name);
  view.zoom(view.duration / OPENING_VIEW_MS, start);
  if (recording.width) player.picture.style.setProperty("--aspect", recording.width / recording.height);

  const boxes = new Boxes(player, (number) => review.speakers.get(number));
  player.element.append(unseenSpeakers(review));
  fill(
    main,
    heading(review),
    player.element,
    timeline(review),
    h("aside.card", inspector(review), turnList(review)),
  );
  review.on("data", () => boxes.reset());
  player.on(
    "time",
    afterPause(300, () => remember({ t: player.time ? player.time / 1000 : null })),
  );
  player.load(recording.id, start);
  review.loadEvidence();
}

function heading(review) {
  const facts = h("p.facts");
  const update = () => fill(facts, spans(factsOf(review)));
  review.on("data", update);
  update();
  const order = Object.keys({ ...FORMATS, ...review.exports });
  const download = button("download", "Export", () =>
    openMenu(
      download,
      order.map((format) => ({
        text: FORMATS[format] ?? format,
        hint: review.exports[format],
        href: `/api${review.path}/exports/${format}`,
      })),
    ),
  );
  const keys = iconButton("keys", "Keys", bindShortcuts(review));
  keys.classList.add("for-keyboards");
  return h(
    "header.page-head",
    h("div", h("h1", { title: review.recording.location }, h("bdi", review.recording.name)), facts),
    h("div.actions", keys, review.corrections.undoButton(), download),
  );
}

function factsOf({ recording, speakers, turns }) {
  const talkers = [...speakers.values()].filter((speaker) => speaker.turns && speaker.person_id !== null);
  return [
    clock(recording.duration_ms),
    talkers.length && counted(talkers.length, "speaker"),
    recording.recorded_on,
    recording.external_id,
    recording.timecode && `timecode from ${recording.timecode}`,
    ...recording.tags,
    turns.length && recording.note,
    recording.skipped.length && counted(recording.skipped.length, "damaged part"),
  ];
}

/** Labels for those who are speaking but not in the picture. */
function unseenSpeakers(review) {
  const element = h("div.unseen");
  let shown = [];
  function update() {
    const { time } = review.player;
    const speakers = review
      .turnsAt(time)
      .map((turn) => review.speakers.get(turn.speaker_number))
      .filter((speaker) => !speaker.seen.some((seen) => overlap(seen, { start_ms: time, end_ms: time + 1 })));
    if (speakers.length === shown.length && speakers.every((speaker) => shown.includes(speaker))) return;
    shown = speakers;
    const where = (speaker) =>
      speaker.person_id !== null && review.recording.width && h("small", "off screen");
    fill(
      element,
      speakers.map((one) => h("span", { "--colour": one.colour }, h("bdi", one.speaker), where(one))),
    );
  }
  review.player.on("time", update);
  review.on("data", update);
  return element;
}
