// One person: all their turns across the archive.

import { get } from "../lib/api.js";
import { button, fill, h, setTitle, spans } from "../lib/dom.js";
import { counted, grouped, length, personLabel } from "../lib/format.js";
import { personAvatar } from "../parts/avatar.js";
import { Corrections } from "../parts/corrections.js";
import { emptyState } from "../parts/empty.js";
import { bindKeys } from "../parts/keys.js";
import { nameField } from "../parts/name-field.js";
import { pickPerson } from "../parts/picker.js";
import { reelList } from "../person/reel-list.js";
import { Reel } from "../person/reel.js";
import { Boxes } from "../player/boxes.js";
import { transport } from "../player/transport.js";

export async function show(main, id) {
  let person;
  let reel;
  // A merge leads to the other person's page, and undoing it leads back.
  const cameFrom = [];
  const corrections = new Corrections(async (outcome) => {
    if (outcome.id === null && outcome.person_id === null) return load(cameFrom.pop() ?? person.id);
    if (outcome.id !== null) cameFrom.push(person.id);
    const stays = (await get(`/people/${person.id}`)).recordings > 0;
    return load(stays ? person.id : outcome.person_id);
  });

  async function load(personId) {
    const next = new Reel(personId);
    [person] = await Promise.all([get(`/people/${personId}`), next.fetchMore()]);
    reel?.player.unload();
    reel = next;
    history.replaceState(null, "", `/people/${person.id}`);
    setTitle(personLabel(person));
    const split = (speaker) =>
      corrections.make(`/recordings/${speaker.recording_id}/speakers/${speaker.number}/split`, {});
    const list = h(
      "aside.card",
      h("h2", person.turns ? "Turns" : "Recordings"),
      reelList(reel, person.recordings > 1 ? split : null),
    );
    fill(main, heading(person, corrections), screen(person, reel), person.recordings && list);
    if (person.turns) await reel.go(0);
  }

  await load(id);
  bindKeys([
    [["Space"], "Play or pause", { " ": () => reel.player.toggle() }],
    [
      ["N", "P"],
      "Next or previous turn",
      { n: () => reel.go(reel.index + 1), p: () => reel.go(reel.index - 1) },
    ],
    [["Z"], "Undo", { z: () => corrections.undo() }],
  ]);
}

function heading(person, corrections) {
  const name = nameField(personLabel(person), person.name, (typed) =>
    corrections.make(`/people/${person.id}/name`, { name: typed }),
  );
  const facts = [
    counted(person.recordings, "recording"),
    person.talk_ms ? `talks for ${length(person.talk_ms)}` : "silent",
    person.screen_ms ? `on screen for ${length(person.screen_ms)}` : "never on screen",
  ];
  async function merge() {
    const other = await pickPerson(`Merge ${personLabel(person)} with…`, { except: person.id });
    if (other !== null) await corrections.make("/merge", { people: [other, person.id] });
  }
  return h(
    "header.page-head",
    personAvatar(person),
    h("div", h("h1", name), h("p.facts", spans(facts))),
    h("div.actions", corrections.undoButton(), button("merge", "Merge with…", merge)),
  );
}

function screen(person, reel) {
  if (!person.turns) {
    const why = person.recordings ? "They are seen, but never heard." : "They are in no recording yet.";
    return h("section.card.screen", emptyState("muted", "No turns", why));
  }
  const { player } = reel;
  new Boxes(player, (number) => {
    const speaker = reel.speakers.get(player.recordingId);
    return speaker.number === number ? speaker : null;
  });
  const place = h("p.place");
  reel.on("selection", () => {
    const { recording_id, start_ms } = reel.turn;
    const link = h(
      "a",
      { href: `/recordings/${recording_id}?t=${start_ms / 1000}` },
      h("bdi", reel.speakers.get(recording_id).recording),
    );
    fill(place, `Turn ${grouped(reel.index + 1)} of ${grouped(person.turns)}, in `, link);
  });
  const steps = { previous: () => reel.go(reel.index - 1), next: () => reel.go(reel.index + 1) };
  return h("section.card.screen", player.element, h("div.toolbar", transport(player, steps), place));
}
