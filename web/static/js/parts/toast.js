// A passing message at the foot of the window.

import { fill, h, icon } from "../lib/dom.js";

const SHOWN_MS = 7000;
let timer;

function show(element) {
  const place = fill(document.querySelector(".toasts"), element);
  clearTimeout(timer);
  timer = setTimeout(() => fill(place), SHOWN_MS);
}

export function toast(text, undo) {
  show(h("div.toast", h("span", text), undo && h("button", { onclick: undo }, "Undo")));
}

export function toastError(error) {
  show(h("div.toast.failed", icon("alert"), h("span", error.message)));
}
