// The clock, and User Timing: https://w3c.github.io/user-timing/
"use strict";
const { now, timeOrigin } = natives("clock");

let entries = [];

function record(name, entryType, startTime, duration, detail = null) {
  const entry = { name: `${name}`, entryType, startTime, duration, detail };
  entries.push(entry);
  return entry;
}

const matches = (entry, name, type) =>
  (name === undefined || entry.name === `${name}`) && (type === undefined || entry.entryType === type);
const select = (name, type) => entries.filter((entry) => matches(entry, name, type)).sort((a, b) => a.startTime - b.startTime);
const clear = (name, type) => void (entries = entries.filter((entry) => !matches(entry, name, type)));

function timeOf(mark) {
  if (mark === undefined || typeof mark === "number") return mark;
  const entry = entries.findLast((entry) => matches(entry, mark, "mark"));
  if (!entry) throw new SyntaxError(`The "${mark}" performance mark has not been set`);
  return entry.startTime;
}

const performance = {
  now,
  timeOrigin: timeOrigin(),
  mark: (name, options) => record(name, "mark", options?.startTime ?? now(), 0, options?.detail),
  measure(name, startOrOptions, endMark) {
    const options = typeof startOrOptions === "object" ? { end: endMark, ...startOrOptions } : { start: startOrOptions, end: endMark };
    const start = timeOf(options.start);
    const end = timeOf(options.end) ?? (start === undefined || options.duration === undefined ? now() : start + options.duration);
    const startTime = start ?? end - (options.duration ?? end);
    return record(name, "measure", startTime, end - startTime, options.detail);
  },
  getEntries: () => select(),
  getEntriesByName: select,
  getEntriesByType: (type) => select(undefined, type),
  clearMarks: (name) => clear(name, "mark"),
  clearMeasures: (name) => clear(name, "measure"),
};
return { performance };
