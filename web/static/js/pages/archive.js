// Every file that was given, with search, live progress and retries.

import { activity, workersButton } from "../archive/activity.js";
import { FilePages } from "../archive/file-pages.js";
import { fileRow, STATES } from "../archive/file-row.js";
import { get, post, recall, remember } from "../lib/api.js";
import { button, fill, h, icon, setTitle } from "../lib/dom.js";
import { counted, grouped } from "../lib/format.js";
import { Rows } from "../lib/rows.js";
import { emptyState } from "../parts/empty.js";
import { searchBox, tabs } from "../parts/search.js";
import { toast } from "../parts/toast.js";

const TABS = { "": "All", ...STATES };
const POLL_MS = 2000;
// Browsers cannot scroll through more than some 17 million pixels.
const MOST_ROWS = 200_000;

export async function show(main) {
  setTitle("Archive");
  const query = { search: recall("search"), state: recall("state") in STATES ? recall("state") : "" };
  let pages = new FilePages(query);
  let [overview] = await Promise.all([get("/overview"), pages.fetchFor(0, 1)]);

  const rows = new Rows({
    row: (index) => fileRow(pages.at(index), retry),
    key: (index) => JSON.stringify(pages.at(index)),
    moved: () => fetchRows(),
  });
  const states = tabs(TABS, query.state, (state) => narrow({ state }));
  const retryAll = button("retry", "Retry all failed", () => retry());
  const [summary, actions, banner, ending] = [h("p.facts"), h("div.actions"), h("div"), h("div")];
  const titles = h(
    "div.file.titles",
    ["File", "Speakers", "Length", "State"].map((title) => h("div", title)),
  );
  const search = searchBox("Search names, folders, ids and tags", query.search, (text) =>
    narrow({ search: text }),
  );
  const filters = h("div.filters", search, states.element, retryAll);
  fill(main, h("header.page-head", h("div", h("h1", "Archive"), summary), actions), banner, filters);
  main.append(h("section.card.files", titles, rows.element, ending));

  async function fetchRows() {
    const asked = pages;
    if ((await asked.fetchFor(rows.first, rows.stop)) && asked === pages) showRows();
  }

  function showRows() {
    const { total } = pages;
    const all = allFiles(overview);
    summary.textContent =
      total < all ? `${grouped(total)} of ${counted(all, "file")}` : counted(total, "file");
    titles.hidden = !total;
    filters.hidden = !all;
    retryAll.hidden = query.state !== "failed" || Boolean(query.search) || !total;
    if (total > MOST_ROWS)
      fill(
        ending,
        emptyState("search", `The newest ${grouped(MOST_ROWS)} are listed`, "Search to reach the rest."),
      );
    else if (total || ending.dataset.shows !== String(all)) fill(ending, !total && nothing(all));
    ending.dataset.shows = total ? "" : all;
    rows.update(Math.min(total, MOST_ROWS));
  }

  function showOverview() {
    states.counts({ "": allFiles(overview), ...overview.files });
    fill(actions, workersButton(overview));
    fill(banner, activity(overview));
  }

  async function narrow(change) {
    remember(Object.assign(query, change));
    const asked = (pages = new FilePages({ ...query }));
    await asked.fetchFor(0, 1);
    if (asked === pages) showRows();
  }

  async function refresh() {
    const before = overview;
    overview = await get("/overview");
    // An archive at rest is left alone, so that a search of it is not repeated for ever.
    if (
      banner.querySelector(".failed") ||
      overview.files.running ||
      JSON.stringify(before) !== JSON.stringify(overview)
    ) {
      showOverview();
      pages.expire();
      await fetchRows();
    }
  }

  async function retry(ids) {
    toast(`Queued ${counted((await post("/retry", { ids })).ids.length, "file")} again`);
    await refresh();
  }

  async function poll() {
    const showOutage = (error) => fill(banner, h("p.notice.failed", icon("alert"), h("span", error.message)));
    if (!document.hidden) await refresh().catch(showOutage);
    setTimeout(poll, POLL_MS);
  }

  showOverview();
  showRows();
  setTimeout(poll, POLL_MS);
  // The list is made after the browser has given up on restoring the scroll, so its place is kept here.
  scrollTo(0, history.state?.scrollY ?? 0);
  main.addEventListener("click", () => history.replaceState({ scrollY }, ""));
  addEventListener("pageshow", (event) => {
    if (!event.persisted) return;
    pages.expire();
    fetchRows();
  });
}

function allFiles({ files }) {
  return Object.values(files).reduce((sum, count) => sum + count);
}

function nothing(all) {
  if (all) return emptyState("search", "No file matches", "Try fewer words, or another state.");
  const text = "Give lipline a video or a folder. Each file appears here as soon as it is queued.";
  return emptyState("film", "No recordings yet", text, h("pre", "lipline run ~/Videos"));
}
