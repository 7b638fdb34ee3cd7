// Named channels on which libraries say what they are doing.
"use strict";

const channels = new Map();
const PHASES = ["start", "end", "asyncStart", "asyncEnd", "error"];

class Channel {
  #subscribers = [];

  /** @param {string | symbol} name */
  constructor(name) {
    this.name = name;
  }

  /** @returns {boolean} */
  get hasSubscribers() {
    return this.#subscribers.length > 0;
  }
  /** @param {Function} subscriber */
  subscribe(subscriber) {
    this.#subscribers = [...this.#subscribers, subscriber];
  }
  /** @param {unknown} message */
  publish(message) {
    for (const subscriber of this.#subscribers) subscriber(message, this.name);
  }
  /** @param {unknown} message @param {Function} work @param {unknown} [receiver] @param {...unknown} args @returns {any} */
  runStores(message, work, receiver, ...args) {
    return (this.publish(message), work.apply(receiver, args));
  }

  /** @param {Function} subscriber @returns {boolean} */
  unsubscribe(subscriber) {
    const index = this.#subscribers.indexOf(subscriber);
    if (index >= 0) this.#subscribers = this.#subscribers.toSpliced(index, 1);
    return index >= 0;
  }
}

/** @type {(name: string | symbol) => Channel} */
const channel = (name) => channels.get(name) ?? channels.set(name, new Channel(name)).get(name);

class TracingChannel {
  /** @param {string} name */
  constructor(name) {
    for (const phase of PHASES) this[phase] = channel(`tracing:${name}:${phase}`);
  }

  /** @returns {boolean} */
  get hasSubscribers() {
    return PHASES.some((phase) => this[phase].hasSubscribers);
  }
  /** @param {Record<string, Function>} subscribers */
  subscribe(subscribers) {
    for (const phase of PHASES) if (subscribers[phase]) this[phase].subscribe(subscribers[phase]);
  }
  /** @param {Record<string, Function>} subscribers */
  unsubscribe(subscribers) {
    for (const phase of PHASES) this[phase].unsubscribe(subscribers[phase]);
  }

  /** @param {Function} work @param {object} [context] @param {unknown} [receiver] @param {...unknown} args @returns {any} */
  traceSync(work, context = {}, receiver, ...args) {
    try {
      return (context.result = this.start.runStores(context, work, receiver, ...args));
    } catch (error) {
      this.error.publish(Object.assign(context, { error }));
      throw error;
    } finally {
      this.end.publish(context);
    }
  }

  /** @param {Function} work @param {object} [context] @param {...unknown} rest @returns {Promise<any>} */
  async tracePromise(work, context = {}, ...rest) {
    const promise = this.traceSync(work, context, ...rest);
    try {
      return (context.result = await promise);
    } catch (error) {
      this.error.publish(Object.assign(context, { error }));
      throw error;
    } finally {
      this.asyncStart.publish(context);
      this.asyncEnd.publish(context);
    }
  }
}

return {
  Channel,
  channel,
  /** @type {(name: string) => TracingChannel} */
  tracingChannel: (name) => new TracingChannel(name),
  /** @type {(name: string | symbol) => boolean} */
  hasSubscribers: (name) => channel(name).hasSubscribers,
  /** @type {(name: string | symbol, subscriber: Function) => void} */
  subscribe: (name, subscriber) => channel(name).subscribe(subscriber),
  /** @type {(name: string | symbol, subscriber: Function) => boolean} */
  unsubscribe: (name, subscriber) => channel(name).unsubscribe(subscriber),
};
