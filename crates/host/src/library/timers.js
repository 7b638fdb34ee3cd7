// Node's timers, which are known by objects where a page's are known by numbers.
"use strict";
const page = natives("timers");
const loop = natives("loop");

class Timeout {
  #id;
  #start;
  #isReferenced = true;

  constructor(schedule, callback, delay, values) {
    const bound = typeof callback === "function" ? callback.bind(this) : callback;
    this.#start = () => schedule(bound, delay, ...values);
    this.#id = this.#start();
  }

  #reference(isReferenced) {
    loop.referenceTimer(this.#id, (this.#isReferenced = isReferenced));
    return this;
  }

  ref() {
    return this.#reference(true);
  }

  unref() {
    return this.#reference(false);
  }

  hasRef() {
    return this.#isReferenced;
  }

  refresh() {
    if (this.#start === undefined) return this;
    page.clearTimeout(this.#id);
    this.#id = this.#start();
    return this.#reference(this.#isReferenced);
  }

  close() {
    page.clearTimeout(this.#id);
    this.#start = undefined;
    return this;
  }

  [Symbol.toPrimitive]() {
    return this.#id;
  }
}

const clear = (timer) => void (timer instanceof Timeout ? timer.close() : page.clearTimeout(+timer));

return {
  setTimeout: (callback, delay, ...values) => new Timeout(page.setTimeout, callback, delay, values),
  setInterval: (callback, delay, ...values) => new Timeout(page.setInterval, callback, delay, values),
  setImmediate: loop.setImmediate,
  clearTimeout: clear,
  clearInterval: clear,
  clearImmediate: clear,
};
