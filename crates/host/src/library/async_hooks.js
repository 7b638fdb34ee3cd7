// AsyncLocalStorage for synchronous callbacks. The engine carries no context into later jobs and timers.
"use strict";

class AsyncLocalStorage {
  #store;

  getStore() {
    return this.#store;
  }

  run(store, callback, ...values) {
    const outer = this.#store;
    this.#store = store;
    try {
      const result = callback(...values);
      if (result instanceof Promise) throw new Error("AsyncLocalStorage cannot follow an asynchronous callback in propfan");
      return result;
    } finally {
      this.#store = outer;
    }
  }
}
return { AsyncLocalStorage };
