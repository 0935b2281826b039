// A modal dialog that removes itself when it is closed.

import { h, iconButton } from "../lib/dom.js";

export function openDialog(title, ...content) {
  const close = iconButton("close", "Close", () => dialog.close());
  const dialog = h(
    "dialog",
    { ariaLabel: title, tabIndex: -1 },
    h("div", h("header", h("h2", title), close), content),
  );
  dialog.onpointerdown = (event) => event.target === dialog && dialog.close();
  dialog.addEventListener("close", () => dialog.remove());
  document.body.appendChild(dialog).showModal();
  if (document.activeElement === close) dialog.focus();
  return dialog;
}
