// EventEmitter. It is a plain function, since libraries call it on objects of their own.
"use strict";

function EventEmitter() {
  this._events = { __proto__: null };
}

/** A list is never changed in place, so a running `emit` is not disturbed. */
const listenersOf = (emitter, event) => emitter._events?.[event] ?? [];

function add(emitter, event, listener, isFirst) {
  if (typeof listener !== "function") throw new TypeError('The "listener" argument must be of type function');
  if (emitter._events?.newListener) emitter.emit("newListener", event, listener.listener ?? listener);
  const others = listenersOf(emitter, event);
  (emitter._events ??= { __proto__: null })[event] = isFirst ? [listener, ...others] : [...others, listener];
  return emitter;
}

function singleUse(emitter, event, listener) {
  if (typeof listener !== "function") return listener;
  let hasFired = false;
  const wrapper = (...values) => {
    if (hasFired) return;
    hasFired = true;
    emitter.removeListener(event, wrapper);
    return listener.apply(emitter, values);
  };
  wrapper.listener = listener;
  return wrapper;
}

const methods = {
  addListener(event, listener) {
    return add(this, event, listener, false);
  },
  prependListener(event, listener) {
    return add(this, event, listener, true);
  },
  once(event, listener) {
    return this.on(event, singleUse(this, event, listener));
  },
  prependOnceListener(event, listener) {
    return this.prependListener(event, singleUse(this, event, listener));
  },
  removeListener(event, listener) {
    const listeners = listenersOf(this, event);
    const index = listeners.findLastIndex((known) => known === listener || known.listener === listener);
    if (index < 0) return this;
    if (listeners.length === 1) delete this._events[event];
    else this._events[event] = listeners.toSpliced(index, 1);
    if (this._events.removeListener) this.emit("removeListener", event, listener.listener ?? listener);
    return this;
  },
  removeAllListeners(event) {
    for (const name of event === undefined ? this.eventNames() : [event]) {
      for (const listener of listenersOf(this, name).toReversed()) this.removeListener(name, listener);
    }
    return this;
  },
  emit(event, ...values) {
    const listeners = listenersOf(this, event);
    if (listeners.length === 0 && event === "error") {
      throw values[0] instanceof Error ? values[0] : new Error(`Unhandled error. (${builtin("internal/inspect")(values[0])})`);
    }
    for (let i = 0; i < listeners.length; i++) listeners[i].apply(this, values);
    return listeners.length > 0;
  },
  listeners(event) {
    return listenersOf(this, event).map((listener) => listener.listener ?? listener);
  },
  listenerCount(event) {
    return listenersOf(this, event).length;
  },
  eventNames() {
    return Reflect.ownKeys(this._events ?? {});
  },
  setMaxListeners(count) {
    this._maxListeners = count;
    return this;
  },
  getMaxListeners() {
    return this._maxListeners ?? EventEmitter.defaultMaxListeners;
  },
};
Object.assign(EventEmitter.prototype, methods, { on: methods.addListener, off: methods.removeListener });

EventEmitter.once = (emitter, event) =>
  new Promise((resolve, reject) => {
    const succeed = (...values) => (emitter.off("error", fail), resolve(values));
    const fail = (error) => (emitter.off(event, succeed), reject(error));
    emitter.once(event, succeed);
    if (event !== "error") emitter.once("error", fail);
  });
EventEmitter.defaultMaxListeners = 10;
EventEmitter.EventEmitter = EventEmitter;
return EventEmitter;
