// Node's timers, which are known by objects where a page's are known by numbers.
"use strict";
const page = natives("timers");
const loop = natives("loop");

const PROMISIFIED = Symbol.for("nodejs.util.promisify.custom");

class Immediate {
  #id;
  #start;
  #isReferenced = true;

  /** @param {(callback: Function) => number} schedule @param {Function} callback @param {unknown[]} values */
  constructor(schedule, callback, values) {
    if (typeof callback !== "function") builtin("internal/errors").typed(callback, "function", "callback");
    this.#start = () => schedule(() => Reflect.apply(callback, this, values));
    this.#id = this.#start();
  }

  /** @param {boolean} isReferenced @returns {this} */
  #reference(isReferenced) {
    loop.reference(this.#id, (this.#isReferenced = isReferenced));
    return this;
  }

  /** @returns {this} */
  ref() {
    return this.#reference(true);
  }
  /** @returns {this} */
  unref() {
    return this.#reference(false);
  }
  /** @returns {boolean} */
  hasRef() {
    return this.#isReferenced;
  }

  /** @returns {this} */
  refresh() {
    if (this.#start === undefined) return this;
    page.clearTimeout(this.#id);
    this.#id = this.#start();
    return this.#reference(this.#isReferenced);
  }

  /** @returns {this} */
  close() {
    page.clearTimeout(this.#id);
    this.#start = undefined;
    return this;
  }

  /** @returns {void} */
  [Symbol.dispose]() {
    this.close();
  }
  /** @returns {number} */
  [Symbol.toPrimitive]() {
    return this.#id;
  }
}

class Timeout extends Immediate {}

/** @type {(timer: unknown) => void} */
function clear(timer) {
  if (timer instanceof Immediate) timer.close();
  else if (typeof timer === "number" || typeof timer === "string") page.clearTimeout(+timer);
}

const timers = {
  /** @type {(callback: Function, delay?: number, ...values: unknown[]) => Timeout} */
  setTimeout: (callback, delay, ...values) => new Timeout((run) => page.setTimeout(run, delay), callback, values),
  /** @type {(callback: Function, delay?: number, ...values: unknown[]) => Timeout} */
  setInterval: (callback, delay, ...values) => new Timeout((run) => page.setInterval(run, delay), callback, values),
  /** @type {(callback: Function, ...values: unknown[]) => Immediate} */
  setImmediate: (callback, ...values) => new Immediate(loop.setImmediate, callback, values),
  clearTimeout: clear,
  clearInterval: clear,
  clearImmediate: clear,
  /** @returns {object} */
  get promises() {
    return builtin("timers/promises");
  },
};
for (const name of ["setTimeout", "setImmediate"])
  Object.defineProperty(timers[name], PROMISIFIED, { get: () => timers.promises[name] });
return timers;
