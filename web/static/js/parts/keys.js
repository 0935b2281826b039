// Keyboard shortcuts, and the dialog that lists them.

import { h } from "../lib/dom.js";
import { openDialog } from "./dialog.js";

/**
 * A shortcut is `[caps, meaning, actions]`: the keys as shown, and a function for each `event.key`.
 * Return a function that shows the list, with `[gesture, meaning]` pairs under it.
 */
export function bindKeys(shortcuts, gestures = []) {
  const help = () => {
    const keys = shortcuts.map(([caps, meaning]) => [
      h(
        "dt",
        caps.map((cap) => h("kbd", cap)),
      ),
      h("dd", meaning),
    ]);
    const others = gestures.map(([gesture, meaning]) => [h("dt", gesture), h("dd", meaning)]);
    openDialog("Keys", h("dl.keys", keys, others));
  };
  const actions = Object.assign({ "?": help }, ...shortcuts.map((shortcut) => shortcut[2]));

  // Space is for playing after a click on a button, but presses one that was reached with Tab.
  let isTabbing = false;
  addEventListener("pointerdown", () => (isTabbing = false), { capture: true });
  addEventListener("keydown", (event) => {
    isTabbing ||= event.key === "Tab";
    const letter = event.shiftKey ? event.key.toUpperCase() : event.key.toLowerCase();
    const key = event.key.length === 1 ? letter : event.key;
    const isBrowsers = event.altKey || ((event.ctrlKey || event.metaKey) && key !== "z");
    const isTyping = event.target.closest("input, dialog, .menu");
    const presses = key === " " && isTabbing && event.target.closest("button");
    if (!actions[key] || isBrowsers || isTyping || presses) return;
    event.preventDefault();
    // Holding a key down may move about, but must not make a row of corrections.
    if (!event.repeat || /^(Arrow.*|[-+=,.])$/.test(key)) actions[key](event);
  });
  return help;
}
