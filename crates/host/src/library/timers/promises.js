// Timers that settle promises.
"use strict";
const timers = { ...Object.getOwnPropertyDescriptors(builtin("timers")) };
const { whenAborted } = builtin("internal/errors");

/** @type {<T>(name: string, delay: number | undefined, value: T, options?: { signal?: AbortSignal, ref?: boolean }) => Promise<T>} */
const after = (name, delay, value, options) =>
  new Promise((resolve, reject) => {
    const timer = timers[name].value(() => (cancel(), resolve(value)), delay);
    const cancel = whenAborted(options?.signal, (error) => (timer.close(), reject(error)));
    if (options?.ref === false) timer.unref();
  });

return {
  /** @type {<T>(delay?: number, value?: T, options?: object) => Promise<T>} */
  setTimeout: (delay, value, options) => after("setTimeout", delay, value, options),
  /** @type {<T>(value?: T, options?: object) => Promise<T>} */
  setImmediate: (value, options) => after("setImmediate", undefined, value, options),
  /** @template T @param {number} [delay] @param {T} [value] @param {object} [options] @returns {AsyncGenerator<T>} */
  async *setInterval(delay = 1, value, options) {
    for (let due = Date.now() + delay; ; due += delay) yield after("setTimeout", due - Date.now(), value, options);
  },
  scheduler: {
    /** @type {(delay: number, options?: object) => Promise<void>} */
    wait: (delay, options) => after("setTimeout", delay, undefined, options),
    /** @type {() => Promise<void>} */
    yield: () => after("setImmediate"),
  },
};
