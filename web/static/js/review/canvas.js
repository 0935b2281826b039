// A canvas that fills its place and stays sharp.

import { h } from "../lib/dom.js";
import { eachFrame } from "../lib/events.js";

/** `paint(context, width, height)` works in CSS pixels. The element gains `repaint()`. */
export function canvas(paint) {
  const element = h("canvas");
  let size;
  element.repaint = eachFrame(() => {
    if (!size?.width) return;
    element.width = Math.round(size.width * devicePixelRatio);
    element.height = Math.round(size.height * devicePixelRatio);
    const context = element.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    paint(context, size.width, size.height);
  });
  new ResizeObserver(([{ contentRect }]) => {
    size = contentRect;
    element.repaint();
  }).observe(element);
  return element;
}

export function repaintWithin(parent) {
  for (const element of parent.querySelectorAll("canvas")) element.repaint();
}

const rootStyle = getComputedStyle(document.documentElement);

/** A colour or font of the style sheet. */
export const themed = (name) => rootStyle.getPropertyValue(`--${name}`);

/**
 * Fill a bar for each span in view; they come by start. Those that would share a pixel become one,
 * so that thousands cost no more than the width allows.
 */
export function fillBars(context, view, width, spans, top, height, radius = 0) {
  const bars = [];
  for (const span of spans) {
    if (span.end_ms < view.start || span.start_ms > view.end) continue;
    const left = Math.max(view.shareOf(span.start_ms) * width, -10);
    const right = Math.max(Math.min(view.shareOf(span.end_ms) * width, width + 10), left + 1);
    const last = bars.at(-1);
    if (last && left < last.right && right - left < 3) last.right = Math.max(last.right, right);
    else bars.push({ left, right });
  }
  for (const { left, right } of bars) {
    if (right - left < 5 || !radius) {
      context.fillRect(left, top, right - left, height);
    } else {
      context.beginPath();
      context.roundRect(left, top, right - left - 0.5, height, radius);
      context.fill();
    }
  }
}
