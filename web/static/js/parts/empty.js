// What stands in for a list or page that has nothing to show.

import { h, icon } from "../lib/dom.js";

export function emptyState(iconName, title, text, ...more) {
  return h("div.empty", h("div.empty-icon", icon(iconName)), h("h2", title), text && h("p", text), more);
}
