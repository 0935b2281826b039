// Choosing a person: one of those at hand, anyone named in the archive, or a new name.

import { get } from "../lib/api.js";
import { fill, h, icon } from "../lib/dom.js";
import { afterPause, latestOnly, once } from "../lib/events.js";
import { grouped, length, personLabel, whereSeen } from "../lib/format.js";
import { personAvatar, speakerAvatar } from "./avatar.js";
import { openDialog } from "./dialog.js";

const MOST_LISTED = 100;

/**
 * Resolve to a person's id, to a new name or one of `words` if those are allowed, or to null.
 * `words` are `[value, icon, label]`.
 */
export function pickPerson(title, { speakers = [], except = null, words = [], allowsNew = false }) {
  const input = h("input", { type: "search", ariaLabel: "Name", autofocus: true, maxLength: 200 });
  input.placeholder = allowsNew ? "Search, or type a new name" : "Search by name";
  const list = h("div.choices");
  const dialog = openDialog(title, h("label.search", icon("search"), input), list);
  let chosen = null;

  function choice(value, picture, text, detail) {
    const onclick = () => {
      chosen = value;
      dialog.close();
    };
    return h("button", { onclick }, picture, h("bdi", text), detail && h("small", detail));
  }

  function show(people) {
    const typed = input.value.trim();
    const here = speakers.filter((one) => one.speaker.toLowerCase().includes(typed.toLowerCase()));
    const listed = new Set(here.map((one) => one.person_id));
    const found = [...here.map(ofSpeaker), ...people.filter((one) => !listed.has(one.id)).map(ofPerson)];
    const isTyped = ({ label }) => label.toLowerCase() === typed.toLowerCase();
    // Enter takes the first, which must not be a longer name that merely holds the typed one.
    const offered = found
      .filter(({ id }) => id !== null && id !== except)
      .sort((a, b) => isTyped(b) - isTyped(a));
    const left = offered.splice(MOST_LISTED).length;
    const sign = (name) => h("span.avatar", icon(name));
    fill(
      list,
      offered.map(({ id, avatar, label, detail }) => choice(id, avatar(), label, detail)),
      left && h("p.quiet", `Type to find ${grouped(left)} more.`),
      allowsNew && typed && !found.some(isTyped) && choice(typed, sign("plus"), typed, "new person"),
      !typed && words.map(([value, iconName, label]) => choice(value, sign(iconName), label)),
    );
    if (!list.firstChild) fill(list, h("p.quiet", "Nobody to choose."));
  }
  // Within a recording, strangers without a name would only be in the way.
  const named = speakers.length ? true : null;
  const search = () => get("/people", { search: input.value.trim(), named, limit: MOST_LISTED });
  const showLatest = latestOnly(show);

  input.oninput = afterPause(120, () => showLatest(search()));
  dialog.onkeydown = async (event) => {
    const stops = [input, ...list.querySelectorAll("button")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      stops.at((stops.indexOf(document.activeElement) + step) % stops.length).focus();
    } else if (event.key === "Enter" && event.target === input && input.value.trim() && !event.isComposing) {
      show(await search());
      list.querySelector("button")?.click();
    }
  };
  show([]);
  showLatest(search());
  return once(dialog, "close").then(() => chosen);
}

function ofSpeaker(speaker) {
  const detail = speaker.turns ? length(speaker.talk_ms) : "silent";
  return { id: speaker.person_id, label: speaker.speaker, detail, avatar: () => speakerAvatar(speaker) };
}

function ofPerson(person) {
  return {
    id: person.id,
    label: personLabel(person),
    detail: whereSeen(person),
    avatar: () => personAvatar(person),
  };
}
