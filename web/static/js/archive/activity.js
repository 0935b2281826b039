// How the work is getting on, and who is doing it.

import { h, icon, spans } from "../lib/dom.js";
import { counted, grouped, length, sentence } from "../lib/format.js";
import { openDialog } from "../parts/dialog.js";

export function workersButton({ workers, speed }) {
  const processes = workers.reduce((sum, worker) => sum + worker.processes, 0);
  const text = workers.length ? counted(workers.length, "worker") : "No workers";
  const rows = workers.map((one) => [one.host, one.pid, one.processes, one.code_version]);
  const onclick = () =>
    openDialog(
      "Workers",
      workers.length
        ? [
            table(["Host", "Process id", "Processes", "Version"], rows),
            h(
              "p.quiet",
              `Processes in all: ${grouped(processes)}. Speed lately: ${speed.toFixed(1)}× real time.`,
            ),
          ]
        : h(
            "p",
            "None is live. Start one with ",
            h("code", "lipline worker"),
            ", or use ",
            h("code", "lipline run"),
            ".",
          ),
    );
  return h("button.button", { onclick }, h(workers.length ? "i.dot.live" : "i.dot"), text);
}

function table(titles, rows) {
  const cells = (tag, texts) =>
    h(
      "tr",
      texts.map((text) => h(tag, String(text))),
    );
  return h(
    "table",
    h("thead", cells("th", titles)),
    h(
      "tbody",
      rows.map((row) => cells("td", row)),
    ),
  );
}

/** A bar while there is work, with the reason if nothing is coming of it. */
export function activity({ files, workers, speed, seconds_left, outage }) {
  const waiting = files.queued + files.running;
  if (!waiting) return null;
  if (outage) return h("p.notice.doubtful", icon("alert"), h("span", `Work is held up. ${sentence(outage)}`));
  if (!workers.length) {
    const text = `${counted(waiting, "file")} waiting, and no worker is live. Start one with `;
    return h("p.notice.doubtful", icon("alert"), h("span", text, h("code", "lipline worker"), "."));
  }
  const facts = [
    `${counted(waiting, "file")} to go`,
    speed && `${speed.toFixed(speed < 10 ? 1 : 0)}× real time`,
    seconds_left && `about ${length(seconds_left * 1000)} left`,
  ];
  const progress = h("progress", { value: files.done, max: files.done + waiting, ariaLabel: "Files done" });
  return h("div.notice.activity", h("b", "Analysing"), progress, h("p.facts", spans(facts)));
}
