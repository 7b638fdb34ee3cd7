// EventEmitter. It is a plain function, since libraries call it on objects of their own. Some also read `_events`, and
// expect a lone listener there as itself and several as an array.
"use strict";
const { typed, coded, whenAborted, lazily, outOfRange } = builtin("internal/errors");

const errorMonitor = Symbol("events.errorMonitor");
const captureRejectionSymbol = Symbol.for("nodejs.rejection");
const CAPTURES = Symbol("kCapture");

/** @constructor @param {{ captureRejections?: boolean }} [options] */
function EventEmitter(options) {
  if (!Object.hasOwn(this, "_events") || !this._events) {
    this._events = { __proto__: null };
    this._eventsCount = 0;
  }
  this._maxListeners ??= undefined;
  if (options?.captureRejections ?? EventEmitter.captureRejections) this[CAPTURES] = true;
}

/** @type {(emitter: EventEmitter, event: string | symbol) => Function[]} */
function listenersOf(emitter, event) {
  const found = emitter._events?.[event];
  return found === undefined ? [] : typeof found === "function" ? [found] : found;
}

/**
 * A list changes in place only by growing at its end, so a running `emit` is not disturbed.
 * @type {(emitter: EventEmitter, event: string | symbol, listeners: Function[]) => void}
 */
function store(emitter, event, listeners) {
  const events = (emitter._events ??= { __proto__: null });
  emitter._eventsCount = (emitter._eventsCount | 0) + (listeners.length > 0) - (events[event] !== undefined);
  if (listeners.length === 0) delete events[event];
  else events[event] = listeners.length === 1 ? listeners[0] : listeners;
}

const warned = new WeakSet();

/** @type {(emitter: EventEmitter, event: string | symbol, listener: Function, isFirst: boolean) => EventEmitter} */
function add(emitter, event, listener, isFirst) {
  typed(listener, "function", "listener");
  if (emitter._events?.newListener) emitter.emit("newListener", event, listener.listener ?? listener);
  const others = listenersOf(emitter, event);
  const count = others.length + 1;
  if (isFirst) store(emitter, event, [listener, ...others]);
  else store(emitter, event, (others.push(listener), others));
  const most = emitter._maxListeners ?? EventEmitter.defaultMaxListeners;
  if (most > 0 && count > most && !warned.has(emitter)) {
    warned.add(emitter);
    const message = `Possible EventEmitter memory leak detected. ${count} ${String(event)} listeners added. MaxListeners is ${most}. Use emitter.setMaxListeners() to increase limit`;
    builtin("process").emitWarning(
      Object.assign(new Error(message), { name: "MaxListenersExceededWarning", emitter, type: event, count }),
    );
  }
  return emitter;
}

/** @type {(emitter: EventEmitter, event: string | symbol, listener: Function) => Function} */
function singleUse(emitter, event, listener) {
  let hasFired = false;
  const wrapper = (...values) => {
    if (hasFired) return;
    hasFired = true;
    emitter.removeListener(event, wrapper);
    return listener.apply(emitter, values);
  };
  wrapper.listener = typed(listener, "function", "listener");
  return wrapper;
}

/** @type {(emitter: EventEmitter, result: any, event: string | symbol, values: unknown[]) => void} */
function captureRejection(emitter, result, event, values) {
  const report = (error) =>
    emitter[captureRejectionSymbol]
      ? emitter[captureRejectionSymbol](error, event, ...values)
      : emitter.emit("error", error);
  if (event !== "error") result?.then?.(undefined, (error) => builtin("process").nextTick(report, error));
}

const methods = {
  /** @param {string | symbol} event @param {Function} listener @returns {EventEmitter} */
  addListener(event, listener) {
    return add(this, event, listener, false);
  },
  /** @param {string | symbol} event @param {Function} listener @returns {EventEmitter} */
  prependListener(event, listener) {
    return add(this, event, listener, true);
  },
  /** @param {string | symbol} event @param {Function} listener @returns {EventEmitter} */
  once(event, listener) {
    return (this.on(event, singleUse(this, event, listener)), this);
  },
  /** @param {string | symbol} event @param {Function} listener @returns {EventEmitter} */
  prependOnceListener(event, listener) {
    return (this.prependListener(event, singleUse(this, event, listener)), this);
  },
  /** @param {string | symbol} event @param {Function} listener @returns {EventEmitter} */
  removeListener(event, listener) {
    typed(listener, "function", "listener");
    const listeners = listenersOf(this, event);
    const index = listeners.findLastIndex((known) => known === listener || known.listener === listener);
    if (index < 0) return this;
    store(this, event, listeners.toSpliced(index, 1));
    if (this._events.removeListener) this.emit("removeListener", event, listener.listener ?? listener);
    return this;
  },
  /** @param {string | symbol} [event] @returns {EventEmitter} */
  removeAllListeners(event) {
    const names =
      event === undefined
        ? [...Reflect.ownKeys(this._events ?? {}).filter((name) => name !== "removeListener"), "removeListener"]
        : [event];
    for (const name of names) {
      if (!this._events?.removeListener) store(this, name, []);
      for (const listener of listenersOf(this, name).toReversed()) this.removeListener(name, listener);
    }
    return this;
  },
  /** @param {string | symbol} event @param {...unknown} values @returns {boolean} */
  emit(event, ...values) {
    if (event === "error" && this._events?.[errorMonitor]) this.emit(errorMonitor, ...values);
    const found = this._events?.[event];
    if (found === undefined) {
      if (event !== "error") return false;
      if (values[0] instanceof Error) throw values[0];
      throw coded(Error, "ERR_UNHANDLED_ERROR", `Unhandled error. (${builtin("internal/inspect")(values[0])})`, {
        context: values[0],
      });
    }
    const isLone = typeof found === "function";
    for (let i = 0, count = isLone ? 1 : found.length; i < count; i++) {
      const result = (isLone ? found : found[i]).apply(this, values);
      if (result !== undefined && this[CAPTURES]) captureRejection(this, result, event, values);
    }
    return true;
  },
  /** @param {string | symbol} event @returns {Function[]} */
  listeners(event) {
    return listenersOf(this, event).map((listener) => listener.listener ?? listener);
  },
  /** @param {string | symbol} event @returns {Function[]} */
  rawListeners(event) {
    return [...listenersOf(this, event)];
  },
  /** @param {string | symbol} event @param {Function} [listener] @returns {number} */
  listenerCount(event, listener) {
    const listeners = listenersOf(this, event);
    return (listener ? listeners.filter((known) => (known.listener ?? known) === listener) : listeners).length;
  },
  /** @returns {(string | symbol)[]} */
  eventNames() {
    return Reflect.ownKeys(this._events ?? {});
  },
  /** @param {number} count @returns {EventEmitter} */
  setMaxListeners(count) {
    if (!(typed(count, "number", "setMaxListeners") >= 0)) throw outOfRange("setMaxListeners", ">= 0", count);
    this._maxListeners = count;
    return this;
  },
  /** @returns {number} */
  getMaxListeners() {
    return this._maxListeners ?? EventEmitter.defaultMaxListeners;
  },
};
Object.assign(EventEmitter.prototype, methods, { on: methods.addListener, off: methods.removeListener });

/**
 * Listens to an emitter or an event target, and returns how to stop.
 * @type {(source: any, listeners: [string | symbol, Function][]) => () => void}
 */
function listen(source, listeners) {
  const [on, off] = source.on ? ["on", "removeListener"] : ["addEventListener", "removeEventListener"];
  for (const [event, listener] of listeners) source[on](event, listener);
  return () => listeners.forEach(([event, listener]) => source[off](event, listener));
}

/** @type {(source: any, event: string | symbol, options?: { signal?: AbortSignal }) => Promise<unknown[]>} */
const once = (source, event, options) =>
  new Promise((resolve, reject) => {
    let cancel;
    const settle = (how) => (value) => (stop(), cancel?.(), how(value));
    const errors = event !== "error" && source.on ? [["error", settle(reject)]] : [];
    const stop = listen(source, [[event, (...values) => settle(resolve)(values)], ...errors]);
    cancel = whenAborted(options?.signal, settle(reject));
  });

/** @type {(source: any, event: string | symbol, options?: { signal?: AbortSignal, close?: string[] }) => AsyncIterableIterator<unknown[]>} */
function on(source, event, options) {
  const waiting = [];
  let [queue, first, isDone] = [[], 0, false];
  let failure, cancel;
  const next = () => {
    if (first < queue.length) {
      const value = queue[first++];
      if (first * 2 >= queue.length) [queue, first] = [queue.slice(first), 0];
      return Promise.resolve({ value, done: false });
    }
    if (failure?.length > 0) return Promise.reject(failure.pop());
    return isDone ? Promise.resolve({ value: undefined, done: true }) : new Promise((resolve) => waiting.push(resolve));
  };
  const end = (...errors) => {
    [isDone, failure] = [true, errors.slice(0, 1)];
    stop();
    cancel?.();
    for (const resolve of waiting.splice(0)) resolve(next());
  };
  const arrive = (...value) => (waiting.length > 0 ? waiting.shift()({ value, done: false }) : queue.push(value));
  const errors = event !== "error" && source.on ? [["error", end]] : [];
  const stop = listen(source, [
    [event, arrive],
    ...errors,
    ...(options?.close ?? []).map((name) => [name, () => end()]),
  ]);
  cancel = whenAborted(options?.signal, end);
  return {
    next,
    return: async () => (end(), { value: undefined, done: true }),
    throw: (error) => end(error),
    [Symbol.asyncIterator]() {
      return this;
    },
  };
}

Object.assign(EventEmitter, {
  EventEmitter,
  once,
  on,
  errorMonitor,
  captureRejectionSymbol,
  captureRejections: false,
  defaultMaxListeners: 10,
  /** @type {(emitter: EventEmitter, event: string | symbol) => number} */
  listenerCount: (emitter, event) => listenersOf(emitter, event).length,
  /** @type {(source: any, event: string | symbol) => Function[]} */
  getEventListeners: (source, event) =>
    source.listeners?.(event) ?? builtin("internal/event_target").listenersOf(source, event),
  /** @type {(source: any) => number} */
  getMaxListeners: (source) => source._maxListeners ?? EventEmitter.defaultMaxListeners,
  /** @param {number} count @param {...any} sources An event target has no limit. */
  setMaxListeners(count, ...sources) {
    if (sources.length === 0) EventEmitter.defaultMaxListeners = count;
    for (const source of sources) source.setMaxListeners?.(count);
  },
  /** @param {AbortSignal} signal @param {Function} listener @returns {Disposable} */
  addAbortListener(signal, listener) {
    if (signal.aborted) queueMicrotask(() => listener());
    else signal.addEventListener("abort", listener, { once: true });
    return { [Symbol.dispose]: () => signal.removeEventListener("abort", listener) };
  },
});
/** @type {() => Function} */
const makeResourceEmitter = () =>
  class EventEmitterAsyncResource extends EventEmitter {
    asyncResource = new (builtin("async_hooks").AsyncResource)(this.constructor.name);

    /** @param {...unknown} values @returns {boolean} */
    emit(...values) {
      return this.asyncResource.runInAsyncScope(super.emit, this, ...values);
    }
  };

return lazily(EventEmitter, { EventEmitterAsyncResource: makeResourceEmitter });
