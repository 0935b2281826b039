// Telling parts of a page that something has changed.

export class Emitter extends EventTarget {
  /** `names` is one event or several, with spaces between. */
  on(names, listener) {
    for (const name of names.split(" ")) this.addEventListener(name, listener);
  }

  emit(name) {
    this.dispatchEvent(new Event(name));
  }
}

export const once = (target, name) =>
  new Promise((resolve) => target.addEventListener(name, resolve, { once: true }));

/** Return a function that does the work once before the next paint, however often it is called. */
export function eachFrame(work) {
  let isDue = false;
  return () => {
    if (isDue) return;
    isDue = true;
    requestAnimationFrame(() => {
      isDue = false;
      work();
    });
  };
}

export function afterPause(ms, work) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(work, ms);
  };
}

/** Return a function that passes a result on, unless it has been called again in the meantime. */
export function latestOnly(use) {
  let latest;
  return async (promise) => {
    latest = promise;
    const result = await promise;
    if (latest === promise) use(result);
  };
}
