// One file in the archive's list.

import { button, h, icon } from "../lib/dom.js";
import { clock, counted, percent, sentence } from "../lib/format.js";
import { speakerAvatar } from "../parts/avatar.js";
import { openDialog } from "../parts/dialog.js";

export const STATES = {
  done: "Done",
  running: "Running",
  queued: "Queued",
  failed: "Failed",
  cancelled: "Cancelled",
};

export function fileRow(file, retry) {
  if (!file) return h("div.file.loading", h("div.file-name", h("i"), h("i")));
  const { status } = file;
  const name = h("bdi", status.name);
  const explain = () => showFailure(status, retry);
  const title = file.has_timeline
    ? h("a.stretched", { href: `/recordings/${status.recording_id}` }, name)
    : h(status.error ? "button.stretched" : "span", { onclick: status.error ? explain : undefined }, name);
  const detail = status.error
    ? h("small.error", { title: status.error }, sentence(status.error))
    : h("small", [status.external_id, folderOf(status)].filter(Boolean).join(" · "));
  const canRetry = ["failed", "cancelled"].includes(status.state);
  return h(
    "div.file",
    h("div.file-name", title, detail),
    h("div.file-speakers", file.has_timeline && speakers(file)),
    h("div.file-length", status.duration_ms && clock(status.duration_ms)),
    h("div.file-state", state(status), canRetry && button("retry", "Retry", () => retry([status.id]))),
  );
}

function folderOf({ location, name }) {
  return location.endsWith(name) ? location.slice(0, -name.length) : location;
}

function speakers({ speakers: talkers, speaker_count, status }) {
  if (!speaker_count)
    return h("small", status.note ? sentence(status.note.replace(/^.*: /, "")).slice(0, -1) : "No speakers");
  const names = talkers.filter((speaker) => speaker.name).map((speaker) => speaker.name);
  const others = speaker_count - names.length;
  const text = names.length
    ? names.join(", ") + (others ? ` and ${others} more` : "")
    : counted(others, "speaker");
  return [h("span.faces", talkers.map(speakerAvatar)), h("small", text)];
}

function state({ state: name, progress }) {
  if (name !== "running" && !(name === "queued" && progress)) return h(`span.badge.${name}`, STATES[name]);
  return [h("progress", { value: progress, ariaLabel: STATES[name] }), h("small", percent(progress))];
}

function showFailure(status, retry) {
  const again = button("retry", "Retry", () => {
    dialog.close();
    return retry([status.id]);
  });
  const outlook = status.error_passing ? "The cause may pass by itself." : "Mend the cause, then retry.";
  const dialog = openDialog(
    status.name,
    h("p.notice.failed", icon("alert"), h("span", sentence(status.error))),
    h(
      "dl.details",
      h("dt", "File"),
      h("dd", status.location),
      h("dt", "Code"),
      h("dd", h("code", status.error_code)),
    ),
    h("footer", h("span.quiet", outlook), again),
  );
}
