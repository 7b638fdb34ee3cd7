// Values that follow a chain of callbacks and promises. The engine carries one context along such a chain; here it is a
// map from each storage to its value, which is copied to be changed. Until there is one, nothing is carried.
"use strict";
const { context, setContext } = natives("loop");
const { absentMembers } = builtin("internal/errors");

/** @type {(values: Map<object, unknown> | undefined, work: Function, receiver: unknown, args: unknown[]) => any} */
function runIn(values, work, receiver, args) {
  const outer = context();
  setContext(values);
  try {
    return Reflect.apply(work, receiver, args);
  } finally {
    setContext(outer);
  }
}

class AsyncLocalStorage {
  /** What the context knows it by; disabling changes that. */
  #key = {};
  #defaultValue;

  /** @param {{ defaultValue?: unknown, name?: string }} [options] */
  constructor(options) {
    [this.#defaultValue, this.name] = [options?.defaultValue, options?.name ?? ""];
  }

  /** @returns {any} */
  getStore() {
    const values = context();
    return values?.has(this.#key) ? values.get(this.#key) : this.#defaultValue;
  }

  /** @param {unknown} store @param {Function} work @param {...unknown} args @returns {any} */
  run(store, work, ...args) {
    return runIn(new Map(context()).set(this.#key, store), work, undefined, args);
  }
  /** @param {Function} work @param {...unknown} args @returns {any} */
  exit(work, ...args) {
    return this.run(undefined, work, ...args);
  }
  /** @param {unknown} store */
  enterWith(store) {
    setContext(new Map(context()).set(this.#key, store));
  }
  /** @returns {void} */
  disable() {
    this.#key = {};
  }
  /** @param {Function} work @returns {Function} */
  static bind(work) {
    return AsyncResource.bind(work);
  }
  /** @returns {(work: Function, ...args: unknown[]) => any} */
  static snapshot() {
    return AsyncResource.bind((work, ...args) => work(...args));
  }
}

let lastId = 1;

class AsyncResource {
  #values = context();
  #id = ++lastId;

  /** @param {Function} work @param {unknown} [receiver] @param {...unknown} args @returns {any} */
  runInAsyncScope(work, receiver, ...args) {
    return runIn(this.#values, work, receiver, args);
  }

  /** @param {Function} work @param {unknown} [receiver] @returns {Function} */
  bind(work, receiver) {
    const values = this.#values;
    return Object.defineProperty(
      function (...args) {
        return runIn(values, work, receiver ?? this, args);
      },
      "length",
      { value: work.length },
    );
  }

  /** @returns {number} */
  asyncId() {
    return this.#id;
  }
  /** There are no hooks to tell. @returns {this} */
  emitDestroy() {
    return this;
  }
  /** @param {Function} work @param {string} [type] @param {unknown} [receiver] @returns {Function} */
  static bind(work, type, receiver) {
    return new AsyncResource(type).bind(work, receiver);
  }
}
return {
  AsyncLocalStorage,
  AsyncResource,
  ...absentMembers("async_hooks", "createHook executionAsyncId executionAsyncResource triggerAsyncId"),
};
