// Everyone in the archive, those who talk most first.

import { get, recall, remember } from "../lib/api.js";
import { button, fill, h, setTitle } from "../lib/dom.js";
import { latestOnly } from "../lib/events.js";
import { length, personLabel, whereSeen } from "../lib/format.js";
import { personAvatar } from "../parts/avatar.js";
import { emptyState } from "../parts/empty.js";
import { searchBox, tabs } from "../parts/search.js";

const PAGE = 60;
const KINDS = { "": "Everyone", true: "Named", false: "Without a name" };

export async function show(main) {
  setTitle("People");
  const query = { search: recall("search"), named: recall("named") in KINDS ? recall("named") : "" };
  const [grid, ending] = [h("div.people"), h("div.ending")];

  const add = latestOnly(({ people, offset }) => {
    fill(grid, [...grid.children].slice(0, offset), people.map(card));
    const more = people.length === PAGE && button(null, "Show more", () => load(offset + PAGE));
    fill(ending, grid.firstChild ? more : h("div.card", nothing(query)));
  });
  const load = (offset) =>
    add(get("/people", { ...query, offset, limit: PAGE }).then((people) => ({ people, offset })));
  function narrow(change) {
    remember(Object.assign(query, change));
    return load(0);
  }

  await load(0);
  fill(
    main,
    h("header.page-head", h("div", h("h1", "People"), h("p.facts", "Those who talk most come first"))),
    h(
      "div.filters",
      searchBox("Search names", query.search, (search) => narrow({ search })),
      tabs(KINDS, query.named, (named) => narrow({ named })).element,
    ),
    grid,
    ending,
  );
}

function card(person) {
  const text = [h("b", h("bdi", personLabel(person))), h("small", whereSeen(person))];
  const talk = h("small", person.talk_ms ? `talks for ${length(person.talk_ms)}` : "silent");
  return h("a.card.person", { href: `/people/${person.id}` }, personAvatar(person), h("div", text, talk));
}

function nothing({ search, named }) {
  if (search) return emptyState("search", "Nobody has that name");
  if (named === "true")
    return emptyState("pencil", "Nobody is named yet", "Open a recording and click a speaker's label.");
  if (named === "false") return emptyState("check", "Nobody is without a name");
  return emptyState("person", "Nobody yet", "People appear here once a recording is done.");
}
