// Shows the page that the address names.

import { emptyState } from "./parts/empty.js";
import { signIn } from "./parts/sign-in.js";
import { toastError } from "./parts/toast.js";
import { h } from "./lib/dom.js";

const [, section, id] = location.pathname.split("/");
const page = { "": "archive", recordings: "recording", people: id ? "person" : "people", docs: "docs" }[
  section
];
const main = document.querySelector("main");

main.className = `${page}-page`;
document.querySelector(`nav a[href="/${section === "recordings" ? "" : section}"]`).ariaCurrent = "page";
addEventListener("unhandledrejection", (event) => toastError(event.reason));

try {
  const { show } = await import(`./pages/${page}.js`);
  await show(main, id);
} catch (error) {
  const back = h("a.button", { href: "/" }, "Back to the archive");
  const title = error.code === "not_found" ? "Nothing to show here" : "This page could not be loaded";
  main.className = "";
  main.replaceChildren(
    error.code === "token_needed" ? signIn() : emptyState("alert", title, error.message, back),
  );
}
