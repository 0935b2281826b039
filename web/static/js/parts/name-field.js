// A name that turns into a text field when it is clicked.

import { get } from "../lib/api.js";
import { fill, h, icon } from "../lib/dom.js";
import { afterPause, latestOnly } from "../lib/events.js";

/** `save` gets the new name, or null if it was cleared. Enter or leaving the field saves; Escape does not. */
export function nameField(label, name, save) {
  const shown = h(
    "button.name",
    { title: "Change the name", onclick: edit },
    h("bdi", label),
    icon("pencil"),
  );

  function edit() {
    const input = h("input.name", {
      value: name ?? "",
      placeholder: "Name",
      ariaLabel: "Name",
      maxLength: 200,
    });
    const known = h("datalist", { id: "known-names" });
    const suggest = latestOnly((people) =>
      fill(
        known,
        people.map((one) => h("option", { value: one.name })),
      ),
    );
    input.setAttribute("list", known.id);
    input.oninput = afterPause(150, () =>
      suggest(get("/people", { search: input.value, named: true, limit: 8 })),
    );
    function finish(saves) {
      input.onblur = null;
      known.remove();
      input.replaceWith(shown);
      const typed = input.value.trim() || null;
      if (saves && typed !== name) save(typed);
    }
    // Going to another window to look the name up must not save half of it.
    input.onblur = () => document.hasFocus() && finish(true);
    input.onkeydown = (event) => {
      if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
      event.preventDefault();
      finish(event.key === "Enter");
    };
    shown.replaceWith(input, known);
    input.focus();
    input.select();
  }

  return shown;
}
