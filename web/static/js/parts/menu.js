// A list of actions under the button that opened it.

import { h, icon } from "../lib/dom.js";

const GAP = 6;

/** An item has `text`, perhaps `icon` and `hint`, and either `onclick` or `href`. */
export function openMenu(anchor, items) {
  const entries = items.filter(Boolean).map(({ text, hint, icon: iconName, ...properties }) => {
    const content = [iconName && icon(iconName), h("span", text), hint && h("small", hint)];
    return h(properties.href ? "a" : "button", { role: "menuitem", ...properties }, content);
  });
  const menu = h("div.menu", { popover: "auto", role: "menu" }, entries);
  menu.addEventListener("click", () => menu.hidePopover(), { capture: true });
  menu.ontoggle = (event) => event.newState === "closed" && menu.remove();
  menu.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    entries.at((entries.indexOf(document.activeElement) + step) % entries.length).focus();
  };
  document.body.appendChild(menu).showPopover();
  const { left, right, top, bottom } = anchor.getBoundingClientRect();
  const fitsBelow = bottom + menu.offsetHeight + 2 * GAP < innerHeight;
  menu.style.left = `${Math.max(left + menu.offsetWidth < innerWidth ? left : right - menu.offsetWidth, GAP)}px`;
  menu.style.top = `${fitsBelow ? bottom + GAP : Math.max(top - menu.offsetHeight - GAP, GAP)}px`;
  entries[0].focus();
}
