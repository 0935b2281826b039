// The API's reference, drawn from its OpenAPI description.

import { get } from "../lib/api.js";
import { fill, h, setTitle } from "../lib/dom.js";

export async function show(main) {
  setTitle("API");
  const { paths, components, info } = await get("/openapi.json");
  const groups = new Map();
  for (const [path, methods] of Object.entries(paths)) {
    for (const [method, operation] of Object.entries(methods)) {
      const [tag] = operation.tags;
      groups.set(tag, [...(groups.get(tag) ?? []), describeRoute(method, path, operation)]);
    }
  }
  groups.set(
    "Objects",
    Object.entries(components.schemas).map(([name, schema]) => describeObject(name, schema)),
  );

  const anchor = (title) => `part-${title.toLowerCase().replace(" ", "-")}`;
  const contents = [...groups.keys()].map((title) => h("a", { href: `#${anchor(title)}` }, title));
  const sections = [...groups].map(([title, items]) =>
    h("section", h("h2", { id: anchor(title) }, title), h("div.card", items)),
  );
  const source = h("a.button", { href: "/api/openapi.json" }, "openapi.json");
  fill(
    main,
    h("header.page-head", h("div", h("h1", "API"), h("p.facts", `lipline ${info.version}`)), source),
    h("nav.contents", { ariaLabel: "Contents" }, contents),
    h("div.reference", introduction(), sections),
  );
  const openTarget = () => {
    const target = document.getElementById(location.hash.slice(1));
    if (!target) return;
    target.open = true;
    target.scrollIntoView();
  };
  addEventListener("hashchange", openTarget);
  openTarget();
}

function introduction() {
  const text =
    "The pages use nothing but this API. Times are whole milliseconds from the start of a recording. A failure has a " +
    "status of 400 or more, a `code` and an `error`. If the server has a token, send `Authorization: Bearer TOKEN`.";
  const example =
    `curl ${location.origin}/api/recordings/1\n` +
    `curl ${location.origin}/api/recordings/1/speakers/2/name --json '{"name": "Presenter"}'`;
  return h("section", h("p", prose(text)), h("pre", example));
}

/** Text in which `this` is code. */
function prose(text = "") {
  return text.split(/`+/).map((part, index) => (index % 2 ? h("code", part) : part));
}

function describeRoute(method, path, { operationId, description, parameters = [], requestBody, responses }) {
  const [status, answer] = Object.entries(responses)[0];
  const json = (part) => part?.content?.["application/json"]?.schema;
  const rows = parameters.map((one) => [one.name, one.schema, one.required, one.description]);
  return h(
    "details",
    { id: operationId },
    h(
      "summary",
      h(`span.badge.${method}`, method.toUpperCase()),
      h(
        "code",
        path.split(/(?=\/)/).map((part) => [h("wbr"), part]),
      ),
      h("span.quiet", prose(description)),
    ),
    rows.length && fields(rows),
    requestBody && h("p", "Takes ", typeOf(json(requestBody)), "."),
    json(answer)
      ? h("p", "Returns ", typeOf(json(answer)), ".")
      : h("p", status === "204" ? "Returns nothing." : "Returns a file."),
  );
}

function describeObject(name, schema) {
  const rows = Object.entries(schema.properties ?? {}).map(([field, one]) => [
    field,
    one,
    schema.required?.includes(field),
    one.description,
  ]);
  return h(
    "details",
    { id: name },
    h("summary", h("code", name)),
    rows.length ? fields(rows) : h("p", typeOf(schema)),
  );
}

function fields(rows) {
  const row = ([name, schema, isRequired, description]) => [
    h("dt", h("code", name), !isRequired && h("small", " optional")),
    h("dd", typeOf(schema), description && h("span.quiet", prose(description))),
  ];
  return h("dl.details", rows.map(row));
}

function typeOf(schema) {
  const either = (choices) =>
    h(
      "span",
      choices.map((choice, index) => [index && " or ", choice]),
    );
  if (schema.$ref)
    return h("a", { href: `#${schema.$ref.split("/").at(-1)}` }, schema.$ref.split("/").at(-1));
  if (schema.anyOf) return either(schema.anyOf.map(typeOf));
  if (schema.enum) return either(schema.enum.map((value) => h("code", JSON.stringify(value))));
  if (schema.items) return h("span", "a list of ", typeOf(schema.items));
  return h("span", schema.format ?? schema.type);
}
