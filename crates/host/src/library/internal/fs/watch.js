// Watching files, by looking at them at intervals.
"use strict";
const EventEmitter = builtin("events");
const fs = builtin("fs");
const { join, basename, resolve } = builtin("path");
const { pathOf } = builtin("internal/fs/operations");

const INTERVAL = 200;

class Watcher extends EventEmitter {
  #timer;

  /** @param {() => void} look @param {{ interval?: number, persistent?: boolean }} options */
  constructor(look, { interval = INTERVAL, persistent = true }) {
    super();
    this.#timer = builtin("timers").setInterval(look, interval);
    if (!persistent) this.unref();
  }

  /** @returns {this} */
  ref() {
    return (this.#timer.ref(), this);
  }
  /** @returns {this} */
  unref() {
    return (this.#timer.unref(), this);
  }
  /** @returns {void} */
  close() {
    (this.#timer.close(), builtin("process").nextTick(() => this.emit("close")));
  }
}

/** @type {<T>(work: () => T) => T | undefined} A file may go at any moment. */
function attempt(work) {
  try {
    return work();
  } catch (error) {
    if (!error.syscall) throw error;
  }
}

/** @type {(path: string) => import("fs").Stats} */
const statsAt = (path) =>
  attempt(() => fs.statSync(path, { throwIfNoEntry: false })) ?? new fs.Stats(Array(14).fill(0));
/** @type {(stats: import("fs").Stats) => string} */
const versionOf = ({ ino, size, mtimeMs, ctimeMs }) => `${ino} ${size} ${mtimeMs} ${ctimeMs}`;

/** @type {(given: any, options?: any, listener?: Function) => Watcher} */
function watch(given, options, listener = typeof options === "function" ? options : undefined) {
  const path = resolve(pathOf(given));
  const isFolder = fs.statSync(path).isDirectory();
  const survey = () => {
    const names = isFolder
      ? (attempt(() => fs.readdirSync(path, { recursive: !!options?.recursive })) ?? [])
      : fs.existsSync(path)
        ? [basename(path)]
        : [];
    return new Map(
      names
        .map((name) => [name, statsAt(isFolder ? join(path, name) : path)])
        .map(([name, stats]) => [name, stats.isDirectory() ? "" : versionOf(stats)]),
    );
  };
  let known = survey();
  const watcher = new Watcher(
    () => {
      const before = known;
      known = survey();
      for (const name of new Set([...before.keys(), ...known.keys()])) {
        if (before.get(name) !== known.get(name))
          watcher.emit("change", before.has(name) && known.has(name) ? "change" : "rename", name);
      }
    },
    { persistent: options?.persistent },
  );
  builtin("internal/errors").whenAborted(options?.signal, () => watcher.close());
  return listener ? watcher.on("change", listener) : watcher;
}

const watchedFiles = new Map();

/** @type {(given: any, options: any, listener?: Function) => Watcher} */
function watchFile(given, options, listener = options) {
  const path = resolve(pathOf(given));
  let known = statsAt(path);
  const look = () => {
    const before = known;
    known = statsAt(path);
    if (versionOf(before) !== versionOf(known)) watchedFiles.get(path).emit("change", known, before);
  };
  if (!watchedFiles.has(path)) watchedFiles.set(path, new Watcher(look, { interval: 5007, ...options }));
  return watchedFiles.get(path).on("change", listener);
}

/** @type {(given: any, listener?: Function) => void} */
function unwatchFile(given, listener) {
  const path = resolve(pathOf(given));
  const watcher = watchedFiles.get(path);
  if (watcher && (!listener || watcher.off("change", listener).listenerCount("change") === 0))
    (watcher.close(), watchedFiles.delete(path));
}
return { watch, watchFile, unwatchFile };
