// Choosing a person: one of those at hand, anyone named in the archive, or a new name.

import { get } from "../lib/api.js";
import { fill, h, icon } from "../lib/dom.js";
import { afterPause, latestOnly, once } from "../lib/events.js";
import { length, personLabel, whereSeen } from "../lib/format.js";
import { personAvatar, speakerAvatar } from "./avatar.js";
import { openDialog } from "./dialog.js";

const MOST_LISTED = 50;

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

  const show = latestOnly((people) => {
    const typed = input.value.trim();
    const here = speakers.filter((one) => one.speaker.toLowerCase().includes(typed.toLowerCase()));
    const listed = new Set([null, except, ...here.map((one) => one.person_id)]);
    const isNew =
      allowsNew && typed && !people.some((one) => one.name?.toLowerCase() === typed.toLowerCase());
    const sign = (name) => h("span.avatar", icon(name));
    fill(
      list,
      here
        .filter((one) => one.person_id !== null && one.person_id !== except)
        .map((one) =>
          choice(one.person_id, speakerAvatar(one), one.speaker, one.turns ? length(one.talk_ms) : "silent"),
        ),
      people
        .filter((one) => !listed.has(one.id))
        .map((one) => choice(one.id, personAvatar(one), personLabel(one), whereSeen(one))),
      isNew && choice(typed, sign("plus"), typed, "new person"),
      !typed && words.map(([value, iconName, label]) => choice(value, sign(iconName), label)),
    );
    if (!list.firstChild) fill(list, h("p.quiet", "Nobody to choose."));
  });
  // Within a recording, strangers without a name would only be in the way.
  const named = speakers.length ? true : null;
  const search = () => show(get("/people", { search: input.value.trim(), named, limit: MOST_LISTED }));

  input.oninput = afterPause(120, search);
  dialog.onkeydown = async (event) => {
    const stops = [input, ...list.querySelectorAll("button")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      stops.at((stops.indexOf(document.activeElement) + step) % stops.length).focus();
    } else if (event.key === "Enter" && event.target === input && input.value.trim() && !event.isComposing) {
      input.oninput = null;
      await search();
      list.querySelector("button")?.click();
      input.oninput = afterPause(120, search);
    }
  };
  show(Promise.resolve([])).then(search);
  return once(dialog, "close").then(() => chosen);
}
