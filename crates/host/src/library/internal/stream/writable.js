// Writable streams. Writes wait in a queue, and the sink is given one at a time, or all together if it has `_writev`.
"use strict";
const { Queue, newState, start, inherit, defineGetters, fail, closeIfDone, toBuffer, notImplemented } =
  builtin("internal/stream/lifetime");
const { coded } = builtin("internal/errors");
const { nextTick } = natives("loop");

/** @type {(method: string) => Error} */
const afterDestroy = (method) =>
  coded(Error, "ERR_STREAM_DESTROYED", `Cannot call ${method} after a stream was destroyed`);

/** @type {(stream: Writable, options?: object) => void} */
function addWritableSide(stream, options) {
  stream._writableState = Object.assign(newState(options, "writable"), {
    queue: new Queue(),
    endCallbacks: [],
    decodeStrings: options?.decodeStrings !== false,
    corked: 0,
    // `unreported` counts the writes whose callbacks have yet to run.
    writing: false,
    isPumping: false,
    unreported: 0,
    needDrain: false,
    ending: false,
    ended: false,
    finalCalled: false,
    finished: false,
    proceed: () => pump(stream),
  });
}

/** @constructor @param {import("stream").WritableOptions} [options] */
function Writable(options) {
  if (!(this instanceof Writable)) return new Writable(options);
  addWritableSide(this, options);
  start(this, options, ["write", "writev", "final"]);
}
inherit(Writable, "_writableState");

/** A duplex stream counts too, though it inherits from `Readable`. */
Object.defineProperty(Writable, Symbol.hasInstance, {
  value(object) {
    return (
      Function.prototype[Symbol.hasInstance].call(this, object) ||
      (this === Writable && object?._writableState?.queue instanceof Queue)
    );
  },
});

/** @type {(stream: Writable, writes: object[], error?: Error) => void} */
function report(stream, writes, error) {
  const state = stream._writableState;
  if (!error && state.needDrain && state.length === 0 && !state.ending && !state.destroyed) {
    state.needDrain = false;
    stream.emit("drain");
  }
  state.unreported -= writes.length;
  for (const { callback } of writes) callback?.(error ?? null);
  if (error) fail(stream, error);
  pump(stream);
}

/** @type {(stream: Writable, writes: object[]) => void} */
function send(stream, writes) {
  const state = stream._writableState;
  let [isSync, isDone] = [true, false];
  const done = (error) => {
    if (isDone) return fail(stream, coded(Error, "ERR_MULTIPLE_CALLBACK", "Callback called multiple times"));
    [isDone, state.writing] = [true, false];
    for (const { size } of writes) state.length -= size;
    if (error) state.errored ??= error;
    if (isSync) return nextTick(report, stream, writes, error);
    if (!error && !state.destroyed && state.queue.length > 0) pump(stream);
    report(stream, writes, error);
  };
  state.writing = true;
  if (writes.length > 1) stream._writev(writes, done);
  else stream._write(writes[0].chunk, writes[0].encoding, done);
  isSync = false;
}

/** @type {(stream: Writable) => void} */
function finish(stream) {
  const state = stream._writableState;
  const done = (error) => {
    if (error) return fail(stream, error);
    stream.emit("prefinish");
    nextTick(() => {
      if (state.errored || state.destroyed) return;
      state.finished = true;
      for (const callback of state.endCallbacks.splice(0)) callback(null);
      stream.emit("finish");
      closeIfDone(stream);
    });
  };
  state.finalCalled = true;
  if (typeof stream._final !== "function") return done();
  try {
    stream._final(done);
  } catch (error) {
    done(error);
  }
}

/** @type {(stream: Writable) => void} Does whatever the stream can do next. */
function pump(stream) {
  const state = stream._writableState;
  if (state.isPumping || state.writing) return;
  if (state.destroyed || state.errored) {
    for (const { callback, size } of state.queue.takeAll())
      ((state.length -= size), callback?.(state.errored ?? afterDestroy("write")));
    for (const callback of state.endCallbacks.splice(0)) callback(state.errored ?? afterDestroy("end"));
    return;
  }
  if (!state.constructed || state.corked > 0) return;
  state.isPumping = true;
  try {
    while (state.queue.length > 0 && !state.writing && !state.errored && !state.destroyed)
      send(stream, stream._writev ? state.queue.takeAll() : [state.queue.shift()]);
  } finally {
    state.isPumping = false;
  }
  if (state.ending && state.unreported === 0 && !state.finalCalled) finish(stream);
}

/** @type {(stream: Writable, chunk: any, encoding?: string, callback?: Function) => boolean} */
function write(stream, chunk, encoding, callback) {
  const state = stream._writableState;
  if (chunk === null) throw coded(TypeError, "ERR_STREAM_NULL_VALUES", "May not write null values to stream");
  encoding ||= state.defaultEncoding;
  if (!state.objectMode && (typeof chunk !== "string" || state.decodeStrings)) {
    [chunk, encoding] = [
      typeof chunk === "string" ? builtin("buffer").Buffer.from(chunk, encoding) : toBuffer(chunk),
      "buffer",
    ];
  }
  if (state.ending || state.destroyed) {
    const error = state.ending ? coded(Error, "ERR_STREAM_WRITE_AFTER_END", "write after end") : afterDestroy("write");
    if (callback) nextTick(callback, error);
    return (fail(stream, error), false);
  }
  const size = state.objectMode ? 1 : chunk.length;
  state.length += size;
  state.unreported++;
  state.queue.push({ chunk, encoding, callback, size });
  pump(stream);
  const hasRoom = state.length < state.highWaterMark || state.length === 0;
  state.needDrain ||= !hasRoom;
  return hasRoom && !state.errored && !state.destroyed;
}

const methods = {
  /** @param {any} chunk @param {any} [encoding] @param {Function} [callback] @returns {boolean} */
  write(chunk, encoding, callback) {
    return typeof encoding === "function"
      ? write(this, chunk, undefined, encoding)
      : write(this, chunk, encoding, typeof callback === "function" ? callback : undefined);
  },

  /** @param {...any} values Any of chunk, encoding and callback. @returns {Writable} */
  end(...values) {
    const [state, callback] = [this._writableState, values.find((value) => typeof value === "function")];
    const [chunk, encoding] = values.map((value) => (value === callback ? undefined : value));
    if (chunk !== undefined && chunk !== null) write(this, chunk, encoding);
    if (state.finished || state.destroyed) {
      if (callback)
        nextTick(
          callback,
          state.finished
            ? coded(Error, "ERR_STREAM_ALREADY_FINISHED", "Cannot call end after a stream was finished")
            : (state.errored ?? afterDestroy("end")),
        );
      return this;
    }
    if (callback) state.endCallbacks.push(callback);
    [state.corked, state.ending, state.ended] = [0, true, true];
    pump(this);
    return this;
  },

  /** @returns {void} */
  cork() {
    this._writableState.corked++;
  },
  /** @returns {void} */
  uncork() {
    if (this._writableState.corked > 0 && --this._writableState.corked === 0) pump(this);
  },
  /** @param {string} encoding @returns {Writable} */
  setDefaultEncoding(encoding) {
    return (builtin("buffer"), (this._writableState.defaultEncoding = shared.codec(encoding).name), this);
  },

  /** @param {any} chunk @param {string} encoding @param {Function} callback */
  _write(chunk, encoding, callback) {
    if (!this._writev) throw notImplemented("_write");
    this._writev([{ chunk, encoding }], callback);
  },
  _writev: null,
};

/** @type {(prototype: object) => void} */
function addWritableMethods(prototype) {
  defineGetters(
    Object.assign(prototype, methods),
    {
      writable: (state) => state.writable !== false && !state.destroyed && !state.errored && !state.ending,
      writableAborted: (state) => state.writable !== false && (state.destroyed || !!state.errored) && !state.finished,
      writableBuffer: ({ queue }) => queue.items.slice(queue.first),
      writableCorked: (state) => state.corked,
      writableEnded: (state) => state.ending,
      writableFinished: (state) => state.finished,
      writableHighWaterMark: (state) => state.highWaterMark,
      writableLength: (state) => state.length,
      writableNeedDrain: (state) => state.needDrain && !state.ending && !state.destroyed,
      writableObjectMode: (state) => state.objectMode,
    },
    "_writableState",
  );
}
addWritableMethods(Writable.prototype);

/** @returns {void} */
Writable.prototype.pipe = function () {
  fail(this, coded(Error, "ERR_STREAM_CANNOT_PIPE", "Cannot pipe, not readable"));
};
return { Writable, addWritableSide, addWritableMethods };
