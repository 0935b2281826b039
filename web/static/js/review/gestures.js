// Clicks, drags and the wheel on the timeline. Places are shares of an element's width.

const CLICK_PIXELS = 4;
const WHEEL_LINE_PIXELS = 16;

export function shareAt(element, event) {
  const { left, width } = element.getBoundingClientRect();
  return (event.clientX - left) / width;
}

/** Call `click(share)` or, again and again, `drag(fromShare, toShare, event, previousShare)`. */
export function onDrag(element, { click, drag }) {
  element.onpointerdown = (down) => {
    if (down.button !== 0) return;
    const from = shareAt(element, down);
    let previous = from;
    let isDrag = false;
    element.setPointerCapture(down.pointerId);
    element.onpointermove = (event) => {
      isDrag ||= Math.abs(event.clientX - down.clientX) > CLICK_PIXELS;
      if (!isDrag) return;
      drag(from, shareAt(element, event), event, previous);
      previous = shareAt(element, event);
    };
    element.onpointerup = () => !isDrag && click(from);
    element.onlostpointercapture = () => (element.onpointermove = element.onpointerup = null);
  };
}

/** A pinch or Ctrl with the wheel zooms, and a sideways scroll pans. `scale` spans the view's width. */
export function onWheel(element, scale, view) {
  function turn(event) {
    const unit = event.deltaMode ? WHEEL_LINE_PIXELS : 1;
    const sideways = event.shiftKey ? event.deltaX || event.deltaY : event.deltaX;
    if (event.ctrlKey || event.metaKey) {
      const pixels = Math.min(Math.max(event.deltaY * unit, -40), 40);
      view.zoom(Math.exp(-pixels / 100), view.timeAt(Math.max(shareAt(scale, event), 0)));
    } else if (event.shiftKey || Math.abs(sideways) > Math.abs(event.deltaY)) {
      view.moveTo(view.start + ((sideways * unit) / scale.clientWidth) * view.length);
    } else {
      return;
    }
    event.preventDefault();
  }
  element.addEventListener("wheel", turn, { passive: false });
}
