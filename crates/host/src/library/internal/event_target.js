// Events and abort signals: https://dom.spec.whatwg.org/
"use strict";
const { DOMException, badType, coded } = builtin("internal/errors");
const { nextTick } = natives("loop");
const { now } = natives("clock");

let dispatch, listenersOf, abort;

class Event {
  #target = null;
  #isDispatching = false;
  #isCanceled = false;
  #isStopped = false;

  /** @param {string} type @param {EventInit} [options] */
  constructor(type, options) {
    if (arguments.length === 0) throw coded(TypeError, "ERR_MISSING_ARGS", 'The "type" argument must be specified');
    const facts = {
      type: `${type}`,
      bubbles: !!options?.bubbles,
      cancelable: !!options?.cancelable,
      composed: !!options?.composed,
      timeStamp: now(),
      isTrusted: false,
    };
    for (const key in facts)
      Object.defineProperty(this, key, { value: facts[key], enumerable: key === "type", configurable: true });
    this.cancelBubble = false;
  }

  /** @returns {EventTarget | null} */
  get target() {
    return this.#target;
  }
  /** @returns {EventTarget | null} */
  get currentTarget() {
    return this.#isDispatching ? this.#target : null;
  }
  /** @returns {number} */
  get eventPhase() {
    return this.#isDispatching ? 2 : 0;
  }
  /** @returns {boolean} */
  get defaultPrevented() {
    return this.#isCanceled;
  }
  /** @returns {EventTarget[]} */
  composedPath() {
    return this.#isDispatching ? [this.#target] : [];
  }
  /** @returns {void} */
  preventDefault() {
    this.#isCanceled = this.cancelable;
  }
  /** @returns {void} */
  stopPropagation() {
    this.cancelBubble = true;
  }
  /** @returns {void} */
  stopImmediatePropagation() {
    this.#isStopped = this.cancelBubble = true;
  }

  static {
    /** @type {(event: Event, target: EventTarget, entries: object[]) => boolean} */
    dispatch = (event, target, entries) => {
      if (event.#isDispatching)
        throw coded(Error, "ERR_EVENT_RECURSION", `The event "${event.type}" is already being dispatched`);
      [event.#target, event.#isDispatching] = [target, true];
      for (const { listener, once, capture, isRemoved } of entries) {
        if (isRemoved || event.#isStopped) continue;
        if (once) target.removeEventListener(event.type, listener, capture);
        try {
          if (typeof listener === "function") listener.call(target, event);
          else listener.handleEvent?.(event);
        } catch (error) {
          nextTick(() => {
            throw error;
          });
        }
      }
      event.#isDispatching = event.#isStopped = false;
      return !event.#isCanceled;
    };
  }
}

class CustomEvent extends Event {
  /** @param {string} type @param {CustomEventInit} [options] */
  constructor(type, options) {
    super(type, options);
    this.detail = options?.detail ?? null;
  }
}

class EventTarget {
  #entries = [];

  /** @param {string} type @param {unknown} listener @param {any} options @returns {object | undefined} */
  #find(type, listener, options) {
    const capture = !!(typeof options === "object" ? options?.capture : options);
    return this.#entries.find(
      (entry) => entry.type === `${type}` && entry.listener === listener && entry.capture === capture,
    );
  }

  /** @param {string} type @param {Function | object | null} listener @param {any} [options] */
  addEventListener(type, listener, options) {
    if (listener == null || options?.signal?.aborted || this.#find(type, listener, options)) return;
    if (Object(listener) !== listener) throw badType("listener", "an instance of EventListener", listener);
    this.#entries.push({
      type: `${type}`,
      listener,
      once: options?.once,
      capture: options === true || !!options?.capture,
      isRemoved: false,
    });
    options?.signal?.addEventListener("abort", () => this.removeEventListener(type, listener, options));
  }

  /** @param {string} type @param {unknown} listener @param {any} [options] */
  removeEventListener(type, listener, options) {
    const entry = this.#find(type, listener, options);
    if (entry) this.#entries.splice(this.#entries.indexOf(entry), 1)[0].isRemoved = true;
  }

  /** @param {Event} event @returns {boolean} */
  dispatchEvent(event) {
    if (!(event instanceof Event)) throw badType("event", "an instance of Event", event);
    return dispatch(
      event,
      this,
      this.#entries.filter(({ type }) => type === event.type),
    );
  }

  static {
    /** @type {(target: EventTarget, type: string) => Function[]} */
    listenersOf = (target, type) =>
      target.#entries.filter((entry) => entry.type === type).map(({ listener }) => listener);
  }
}

const KEY = Symbol();

class AbortSignal extends EventTarget {
  #reason;
  #onabort;

  /** @param {symbol} key */
  constructor(key) {
    if (key !== KEY) throw coded(TypeError, "ERR_ILLEGAL_CONSTRUCTOR", "Illegal constructor");
    super();
  }

  /** @returns {boolean} */
  get aborted() {
    return this.#reason !== undefined;
  }
  /** @returns {unknown} */
  get reason() {
    return this.#reason;
  }
  /** @type {Function | null} */
  get onabort() {
    return this.#onabort ?? null;
  }
  set onabort(handler) {
    if (this.#onabort === undefined) this.addEventListener("abort", (event) => this.#onabort?.(event));
    this.#onabort = handler ?? null;
  }

  /** @returns {void} */
  throwIfAborted() {
    if (this.aborted) throw this.#reason;
  }
  /** @returns {string} */
  [Symbol.for("nodejs.util.inspect.custom")]() {
    return `AbortSignal { aborted: ${this.aborted} }`;
  }

  /** @param {unknown} [reason] @returns {AbortSignal} */
  static abort(reason) {
    return abort(new AbortSignal(KEY), reason);
  }

  /** @param {number} delay @returns {AbortSignal} */
  static timeout(delay) {
    const signal = new AbortSignal(KEY);
    builtin("timers")
      .setTimeout(
        () => abort(signal, new DOMException("The operation was aborted due to timeout", "TimeoutError")),
        delay,
      )
      .unref();
    return signal;
  }

  /** @param {Iterable<AbortSignal>} sources @returns {AbortSignal} */
  static any(sources) {
    const signal = new AbortSignal(KEY);
    for (const source of sources) {
      if (source.aborted) return abort(signal, source.reason);
      source.addEventListener("abort", () => abort(signal, source.reason), { signal });
    }
    return signal;
  }

  static {
    /** @type {(signal: AbortSignal, reason?: unknown) => AbortSignal} */
    abort = (signal, reason = new DOMException("This operation was aborted", "AbortError")) => {
      if (signal.aborted) return signal;
      signal.#reason = reason;
      signal.dispatchEvent(new Event("abort"));
      return signal;
    };
  }
}

class AbortController {
  signal = new AbortSignal(KEY);

  /** @param {unknown} [reason] */
  abort(reason) {
    abort(this.signal, reason);
  }
}

const classes = { Event, CustomEvent, EventTarget, AbortSignal, AbortController };
for (const [value, Class] of Object.entries(classes))
  Object.defineProperty(Class.prototype, Symbol.toStringTag, { value, configurable: true });
return { ...classes, listenersOf };
