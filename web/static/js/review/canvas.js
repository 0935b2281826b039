// A canvas that fills its place, stays sharp, and is only painted while it is in sight.

import { h } from "../lib/dom.js";
import { eachFrame } from "../lib/events.js";

const strips = new WeakMap();
const sizes = new ResizeObserver((entries) => {
  for (const { target, contentRect } of entries) strips.get(target).resize(contentRect);
});
const sight = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) strips.get(target).setVisible(isIntersecting);
});

export class Strip {
  element = h("canvas");
  #size = { width: 0, height: 0 };
  #isVisible = false;
  #paint;

  /** `paint(context, width, height)` works in CSS pixels. */
  constructor(paint) {
    this.#paint = paint;
    strips.set(this.element, this);
    sizes.observe(this.element);
    sight.observe(this.element);
  }

  redraw = eachFrame(() => {
    const { width, height } = this.#size;
    if (!this.#isVisible || !width) return;
    this.element.width = Math.round(width * devicePixelRatio);
    this.element.height = Math.round(height * devicePixelRatio);
    const context = this.element.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    this.#paint(context, width, height);
  });

  resize(size) {
    this.#size = size;
    this.redraw();
  }

  setVisible(isVisible) {
    this.#isVisible = isVisible;
    this.redraw();
  }

  release() {
    sizes.unobserve(this.element);
    sight.unobserve(this.element);
  }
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
