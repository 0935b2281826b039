// A search box, and a row of buttons of which one is chosen.

import { h, icon } from "../lib/dom.js";
import { afterPause } from "../lib/events.js";
import { grouped } from "../lib/format.js";

export function searchBox(placeholder, value, onChange) {
  const oninput = afterPause(150, () => onChange(input.value.trim()));
  const input = h("input", {
    type: "search",
    maxLength: 200,
    placeholder,
    ariaLabel: placeholder,
    value,
    oninput,
  });
  return h("label.search", icon("search"), input);
}

/** `choices` has a label for each value. `counts` on the result shows a number beside each. */
export function tabs(choices, chosen, onChange) {
  const buttons = Object.entries(choices).map(([value, label]) => {
    const onclick = (event) => {
      for (const other of buttons) other.ariaPressed = other === event.currentTarget;
      onChange(value);
    };
    return h("button", { value, ariaPressed: value === chosen, onclick }, label, h("span.count"));
  });
  const element = h("div.tabs", buttons);
  function counts(numbers) {
    for (const button of buttons) button.lastChild.textContent = grouped(numbers[button.value]);
  }
  return { element, counts };
}
