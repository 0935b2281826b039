// Making elements. Strings only ever become text nodes, so no name can turn into markup.

const SVG = "http://www.w3.org/2000/svg";

/** `h("a.button", {href, onclick}, ...children)`. Properties that start with `--` go into the style. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  const properties = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(properties)) {
    if (value === undefined) continue;
    if (name.startsWith("--")) element.style.setProperty(name, value);
    else element[name] = value;
  }
  return fill(element, children);
}

/** Replace an element's children. Empty ones are passed over, so that `condition && child` works. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

export const spans = (texts) => texts.filter(Boolean).map((text) => h("span", text));

export function icon(name) {
  const svg = document.createElementNS(SVG, "svg");
  svg.classList.add("icon");
  svg.ariaHidden = "true";
  svg.appendChild(document.createElementNS(SVG, "use")).setAttribute("href", `/static/icons.svg#${name}`);
  return svg;
}

export function button(iconName, text, onclick, properties = {}) {
  return h(
    "button.button",
    { type: "button", onclick, ...properties },
    iconName && icon(iconName),
    h("span", text),
  );
}

export function iconButton(iconName, label, onclick) {
  return h("button.icon-button", { type: "button", onclick, ariaLabel: label, title: label }, icon(iconName));
}

export function setTitle(text) {
  document.title = `${text} · lipline`;
}
