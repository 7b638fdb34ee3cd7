// The clock, and User Timing: https://w3c.github.io/user-timing/
"use strict";
const { now, timeOrigin } = natives("clock");

const observers = new Map();
let entries = [];

/** @type {(name: string, entryType: string, startTime: number, duration: number, detail?: unknown) => PerformanceEntry} */
function record(name, entryType, startTime, duration, detail = null) {
  const entry = { name: `${name}`, entryType, startTime, duration, detail };
  entries.push(entry);
  for (const notify of observers.values()) notify(entry);
  return entry;
}

/** @type {(entry: PerformanceEntry, name?: string, type?: string) => boolean} */
const matches = (entry, name, type) =>
  (name === undefined || entry.name === `${name}`) && (type === undefined || entry.entryType === type);
/** @type {(name?: string, type?: string, all?: PerformanceEntry[]) => PerformanceEntry[]} */
const select = (name, type, all = entries) =>
  all.filter((entry) => matches(entry, name, type)).sort((a, b) => a.startTime - b.startTime);
/** @type {(name: string | undefined, type: string) => void} */
const clear = (name, type) => void (entries = entries.filter((entry) => !matches(entry, name, type)));

/** @type {(mark?: string | number) => number | undefined} */
function timeOf(mark) {
  if (mark === undefined || typeof mark === "number") return mark;
  const entry = entries.findLast((entry) => matches(entry, mark, "mark"));
  if (!entry) throw new SyntaxError(`The "${mark}" performance mark has not been set`);
  return entry.startTime;
}

/** @type {(all: () => PerformanceEntry[]) => PerformanceObserverEntryList} */
const listOf = (all) => ({
  getEntries: () => select(undefined, undefined, all()),
  getEntriesByName: (name, type) => select(name, type, all()),
  getEntriesByType: (type) => select(undefined, type, all()),
});

class PerformanceObserver {
  static supportedEntryTypes = ["mark", "measure"];
  #callback;
  #types = [];
  #records = [];

  /** @param {PerformanceObserverCallback} callback */
  constructor(callback) {
    this.#callback = callback;
  }

  /** @param {PerformanceObserverInit} options */
  observe({ type, entryTypes, buffered }) {
    this.#types = entryTypes ?? [...this.#types, type];
    const deliver = (records = this.takeRecords()) =>
      records.length > 0 &&
      this.#callback(
        listOf(() => records),
        this,
      );
    observers.set(
      this,
      (entry) =>
        this.#types.includes(entry.entryType) &&
        this.#records.push(entry) === 1 &&
        natives("loop").setImmediate(deliver),
    );
    if (buffered) select(undefined, type).forEach(observers.get(this));
  }

  /** @returns {PerformanceEntry[]} */
  takeRecords() {
    return this.#records.splice(0);
  }
  /** @returns {void} */
  disconnect() {
    (observers.delete(this), this.takeRecords());
  }
}

/** @type {Partial<Performance>} */
const performance = {
  now,
  timeOrigin: timeOrigin(),
  mark: (name, options) => record(name, "mark", options?.startTime ?? now(), 0, options?.detail),
  measure(name, startOrOptions, endMark) {
    const options =
      typeof startOrOptions === "object"
        ? { end: endMark, ...startOrOptions }
        : { start: startOrOptions, end: endMark };
    const start = timeOf(options.start);
    const end =
      timeOf(options.end) ?? (start === undefined || options.duration === undefined ? now() : start + options.duration);
    const startTime = start ?? end - (options.duration ?? end);
    return record(name, "measure", startTime, end - startTime, options.detail);
  },
  ...listOf(() => entries),
  clearMarks: (name) => clear(name, "mark"),
  clearMeasures: (name) => clear(name, "measure"),
};
return {
  performance,
  PerformanceObserver,
  ...builtin("internal/errors").absentMembers("perf_hooks", "createHistogram monitorEventLoopDelay"),
};
