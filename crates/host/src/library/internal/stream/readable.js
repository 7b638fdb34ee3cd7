// Readable streams. A source pushes chunks into a buffer; they leave it through `read`, which a flowing stream calls itself.
"use strict";
const {
  Stream,
  Queue,
  newState,
  start,
  inherit,
  defineGetters,
  fail,
  closeIfDone,
  finished,
  toBuffer,
  notImplemented,
} = builtin("internal/stream/lifetime");
const { coded, badType } = builtin("internal/errors");
const { nextTick } = natives("loop");

/** @type {(stream: Readable, options?: object) => void} */
function addReadableSide(stream, options) {
  stream._readableState = Object.assign(newState(options, "readable"), {
    buffer: new Queue(),
    pipes: [],
    links: new Map(),
    flowing: null,
    decoder: null,
    encoding: null,
    // `reading`: the source owes a push. `sync`: a push now must not be delivered at once. `isStarved`: a reader waits.
    ended: false,
    endEmitted: false,
    reading: false,
    sync: true,
    isStarved: false,
    didRead: false,
    isAnnouncing: false,
    isFilling: false,
    isResuming: false,
    proceed: () => stream._readableState.isStarved && fillSoon(stream),
  });
  if (options?.encoding) Readable.prototype.setEncoding.call(stream, options.encoding);
}

/** @constructor @param {import("stream").ReadableOptions} [options] */
function Readable(options) {
  if (!(this instanceof Readable)) return new Readable(options);
  addReadableSide(this, options);
  start(this, options, ["read"]);
}
inherit(Readable, "_readableState");

/** @type {(stream: Readable) => void} */
function flow(stream) {
  while (stream._readableState.flowing && stream.read() !== null);
}

/** @type {(stream: Readable) => void} Tells readers, in a tick, that there is something new. */
function announce(stream) {
  const state = stream._readableState;
  state.isStarved = false;
  if (state.isAnnouncing) return;
  state.isAnnouncing = true;
  nextTick(() => {
    state.isAnnouncing = false;
    if (!state.destroyed && !state.errored && (state.length > 0 || state.ended)) stream.emit("readable");
    state.isStarved ||= !state.flowing && !state.ended && state.length <= state.highWaterMark;
    flow(stream);
  });
}

/** @type {(stream: Readable) => void} Asks the source, in a tick, for as much as the buffer should hold. */
function fillSoon(stream) {
  const state = stream._readableState;
  if (state.isFilling || !state.constructed) return;
  state.isFilling = true;
  nextTick(() => {
    const hasRoom = () => state.length < state.highWaterMark || (state.flowing && state.length === 0);
    for (let before = -1; before !== state.length && !state.ended && !state.reading && hasRoom(); stream.read(0))
      before = state.length;
    state.isFilling = false;
  });
}

/** @type {(stream: Readable) => void} */
function endSoon(stream) {
  const state = stream._readableState;
  nextTick(() => {
    if (state.endEmitted || state.length > 0 || state.errored || state.closeEmitted) return;
    state.endEmitted = true;
    stream.emit("end");
    if (stream.writable && stream.allowHalfOpen === false) nextTick(() => stream.writable && stream.end());
    else closeIfDone(stream);
  });
}

/** @type {(stream: Readable, chunk: any, how: "push" | "unshift") => void} */
function accept(stream, chunk, how) {
  const state = stream._readableState;
  if (state.flowing && state.length === 0 && !state.sync && stream.listenerCount("data") > 0) {
    state.didRead = true;
    stream.emit("data", chunk);
  } else {
    state.buffer[how](chunk);
    state.length += state.objectMode ? 1 : chunk.length;
    if (state.isStarved) announce(stream);
  }
}

/** @type {(stream: Readable, chunk: any, encoding: string | undefined, how: "push" | "unshift") => boolean} */
function add(stream, chunk, encoding, how) {
  const state = stream._readableState;
  if (how === "push") state.reading = false;
  if (chunk === null) {
    const rest = !state.ended && state.decoder?.end();
    if (rest) accept(stream, rest, "push");
    if (!state.ended) announce(stream);
    state.ended = true;
    return false;
  }
  try {
    if (how === "push" ? state.ended : state.endEmitted)
      throw coded(Error, "ERR_STREAM_PUSH_AFTER_EOF", `stream.${how}() after EOF`);
    if (
      !state.objectMode &&
      chunk !== undefined &&
      (typeof chunk !== "string" || (encoding ?? state.defaultEncoding) !== state.encoding)
    ) {
      chunk =
        typeof chunk === "string"
          ? builtin("buffer").Buffer.from(chunk, encoding || state.defaultEncoding)
          : toBuffer(chunk);
    }
  } catch (error) {
    return (fail(stream, error), false);
  }
  if (state.destroyed || state.errored) return false;
  if (state.decoder && ArrayBuffer.isView(chunk))
    chunk = how === "push" ? state.decoder.write(chunk) : chunk.toString(state.encoding);
  if (state.objectMode || chunk?.length > 0) accept(stream, chunk, how);
  fillSoon(stream);
  return !state.ended && (state.length < state.highWaterMark || state.length === 0);
}

/** @type {(state: object, size?: number) => any} Null if that much is not there. */
function take(state, size) {
  const { buffer } = state;
  if (state.length === 0 || size <= 0 || (size > state.length && !state.ended && !state.objectMode)) return null;
  if (state.objectMode) return (state.length--, buffer.shift());
  const [count, parts] = [Math.min(size ?? (state.flowing ? buffer.peek().length : Infinity), state.length), []];
  for (let missing = count; missing > 0; missing -= parts.at(-1).length) {
    const chunk = buffer.shift();
    if (chunk.length > missing) buffer.unshift(chunk.slice(missing));
    parts.push(chunk.length > missing ? chunk.slice(0, missing) : chunk);
  }
  state.length -= count;
  return parts.length === 1 ? parts[0] : state.decoder ? parts.join("") : builtin("buffer").Buffer.concat(parts);
}

/** @type {(stream: Readable) => void} A `readable` listener holds a stream back; when the last goes, `data` listeners count again. */
function reconsider(stream) {
  if (stream.listenerCount("readable") > 0 || stream._readableState.isPaused) return;
  if (stream.listenerCount("data") > 0) stream.resume();
  else stream._readableState.flowing = null;
}

Object.assign(Readable.prototype, {
  /** @returns {void} */
  _read() {
    throw notImplemented("_read");
  },
  /** @param {any} chunk @param {string} [encoding] @returns {boolean} */
  push(chunk, encoding) {
    return add(this, chunk, encoding, "push");
  },
  /** @param {any} chunk @param {string} [encoding] @returns {boolean} */
  unshift(chunk, encoding) {
    return add(this, chunk, encoding, "unshift");
  },

  /** @param {number} [wanted] @returns {any} */
  read(wanted) {
    const [state, size] = [this._readableState, Number.isNaN(parseInt(wanted)) ? undefined : parseInt(wanted)];
    if (size > state.highWaterMark && !state.objectMode) state.highWaterMark = size;
    const leaving =
      size === 0 ? 0 : state.objectMode ? 1 : (size ?? (state.flowing ? state.buffer.peek()?.length : state.length));
    const wantsMore = state.length === 0 || state.length - leaving < state.highWaterMark;
    state.isStarved ||= state.length === 0;
    if (wantsMore && !state.ended && !state.reading && !state.destroyed && !state.errored && state.constructed) {
      state.reading = state.sync = true;
      try {
        this._read(state.highWaterMark);
      } catch (error) {
        fail(this, error);
      }
      state.sync = false;
    }
    const chunk = take(state, size);
    if (!state.ended) state.isStarved ||= state.length === 0 || (chunk === null && size !== 0);
    else if (state.length === 0 && !state.endEmitted) endSoon(this);
    if (chunk !== null && !state.errorEmitted && !state.closeEmitted) {
      state.didRead = true;
      this.emit("data", chunk);
    }
    return chunk;
  },

  /** @param {string} encoding @returns {Readable} */
  setEncoding(encoding) {
    const state = this._readableState;
    state.decoder = new (builtin("string_decoder").StringDecoder)(encoding);
    state.encoding = state.decoder.encoding;
    const text = state.objectMode
      ? ""
      : state.buffer
          .takeAll()
          .map((chunk) => state.decoder.write(chunk))
          .join("");
    if (text !== "") state.buffer.push(text);
    if (!state.objectMode) state.length = text.length;
    return this;
  },

  /** @returns {boolean} */
  isPaused() {
    return this._readableState.flowing === false;
  },

  /** @returns {Readable} */
  pause() {
    const state = this._readableState;
    const wasPaused = state.flowing === false;
    [state.flowing, state.isPaused] = [false, true];
    if (!wasPaused) this.emit("pause");
    return this;
  },

  /** @returns {Readable} */
  resume() {
    const state = this._readableState;
    state.isPaused = false;
    if (state.flowing) return this;
    state.flowing = this.listenerCount("readable") === 0;
    if (state.isResuming) return this;
    state.isResuming = true;
    nextTick(() => {
      state.isResuming = false;
      if (!state.isPaused) this.read(0);
      this.emit("resume");
      flow(this);
    });
    return this;
  },

  /** @param {string | symbol} event @param {Function} listener @returns {Readable} */
  on(event, listener) {
    Stream.prototype.on.call(this, event, listener);
    const state = this._readableState;
    if (event === "data" && state.flowing !== false) this.resume();
    else if (event === "readable" && !state.endEmitted && this.listenerCount(event) === 1) {
      [state.flowing, state.isStarved] = [false, true];
      if (state.length > 0 || state.ended) announce(this);
      if (state.length === 0) nextTick(() => this.read(0));
    }
    return this;
  },

  /** @param {string | symbol} event @param {Function} listener @returns {Readable} */
  removeListener(event, listener) {
    if (event === "readable") nextTick(reconsider, this);
    return Stream.prototype.removeListener.call(this, event, listener);
  },

  /** @param {string | symbol} [event] @returns {Readable} */
  removeAllListeners(event) {
    if (this.listenerCount("readable") > 0) nextTick(reconsider, this);
    return Stream.prototype.removeAllListeners.call(this, event);
  },

  /** @template {NodeJS.WritableStream} T @param {T} target @param {{ end?: boolean }} [options] @returns {T} */
  pipe(target, options) {
    const { pipes, links, endEmitted } = this._readableState;
    const unpipe = () => this.unpipe(target);
    const end = () => (options?.end !== false && !target._isStdio ? target.end() : unpipe());
    const data = (chunk) => target.write(chunk) === false && links.has(target) && ((link.isFull = true), this.pause());
    const drain = () =>
      link.isFull && ((link.isFull = false), links.values().some(({ isFull }) => isFull) || this.resume());
    const error = (failure) => {
      unpipe();
      if (target.listenerCount("error") === 0) target.emit("error", failure);
    };
    const link = {
      isFull: !!target.writableNeedDrain,
      listeners: [
        [target, "drain", drain],
        [target, "close", unpipe],
        [target, "finish", unpipe],
        [this, "end", end],
        [this, "data", data],
      ],
    };
    for (const [emitter, event, listener] of link.listeners) emitter.on(event, listener);
    (target.prependListener ?? target.on).call(target, "error", error);
    link.listeners.push([target, "error", error], ...(links.get(target)?.listeners ?? []));
    links.set(target, link);
    pipes.push(target);
    if (endEmitted) nextTick(end);
    target.emit("pipe", this);
    if (link.isFull) this.pause();
    else this.resume();
    return target;
  },

  /** @param {NodeJS.WritableStream} [target] @returns {Readable} */
  unpipe(target) {
    const state = this._readableState;
    for (const [each, { listeners, isFull }] of state.links) {
      if (target !== undefined && each !== target) continue;
      state.links.delete(each);
      while (state.pipes.includes(each)) state.pipes.splice(state.pipes.indexOf(each), 1);
      for (const [emitter, event, listener] of listeners) emitter.removeListener(event, listener);
      if (state.links.size === 0) this.pause();
      else if (isFull && !state.links.values().some((link) => link.isFull)) this.resume();
      each.emit("unpipe", this, { hasUnpiped: true });
    }
    return this;
  },

  /** @param {NodeJS.ReadableStream} old @returns {Readable} */
  wrap(old) {
    old
      .on("data", (chunk) => this.push(chunk) || old.pause?.())
      .on("end", () => this.push(null))
      .on("error", (error) => fail(this, error));
    this._read = () => old.resume?.();
    return this;
  },

  /** @param {{ destroyOnReturn?: boolean }} [options] @returns {AsyncGenerator<any>} */
  async *iterator(options) {
    let wake, ending;
    const notify = () => wake?.();
    const stopWatching = finished(
      this.on("readable", notify),
      { writable: false },
      (error) => ((ending = [error]), notify()),
    );
    try {
      for (;;) {
        const chunk = this.destroyed ? null : this.read();
        if (chunk !== null) yield chunk;
        else if (ending?.[0]) throw ending[0];
        else if (ending) return;
        else await new Promise((resolve) => (wake = resolve));
      }
    } finally {
      if (options?.destroyOnReturn !== false && (!ending || ending[0])) this.destroy();
      else (this.removeListener("readable", notify), stopWatching());
    }
  },

  /** @returns {AsyncGenerator<any>} */
  [Symbol.asyncIterator]() {
    return Readable.prototype.iterator.call(this);
  },
});
Object.assign(Readable.prototype, { addListener: Readable.prototype.on, off: Readable.prototype.removeListener });

for (const name of "map filter flatMap drop take forEach toArray some every find reduce compose".split(" ")) {
  const value = function (...values) {
    return builtin("internal/stream/operators")[name](this, ...values);
  };
  Object.defineProperty(Readable.prototype, name, { value, writable: true, configurable: true });
}

defineGetters(
  Readable.prototype,
  {
    readable: (state) => state.readable !== false && !state.destroyed && !state.errorEmitted && !state.endEmitted,
    readableAborted: (state) => state.readable !== false && (state.destroyed || !!state.errored) && !state.endEmitted,
    readableBuffer: ({ buffer }) => buffer.items.slice(buffer.first),
    readableDidRead: (state) => state.didRead,
    readableEncoding: (state) => state.encoding,
    readableEnded: (state) => state.endEmitted,
    readableFlowing: (state) => state.flowing,
    readableHighWaterMark: (state) => state.highWaterMark,
    readableLength: (state) => state.length,
    readableObjectMode: (state) => state.objectMode,
  },
  "_readableState",
);

/** @type {(source: Iterable<any> | AsyncIterable<any>, options?: object) => Readable} */
Readable.from = (source, options) => {
  if (typeof source === "string" || ArrayBuffer.isView(source)) source = [source];
  const iterator = source?.[Symbol.asyncIterator]?.() ?? source?.[Symbol.iterator]?.();
  if (!iterator) throw badType("iterable", "an instance of Iterable", source);
  const pull = async () => {
    const { value, done } = await iterator.next();
    const chunk = done ? null : await value;
    if (chunk === null && !done)
      throw coded(TypeError, "ERR_STREAM_NULL_VALUES", "May not write null values to stream");
    stream.push(chunk);
  };
  const stream = new Readable({
    objectMode: true,
    highWaterMark: 1,
    ...options,
    read: () => void pull().catch((error) => stream.destroy(error)),
    destroy: (error, callback) =>
      void Promise.try(() => iterator.return?.()).then(
        () => nextTick(callback, error),
        (thrown) => nextTick(callback, error ?? thrown),
      ),
  });
  return stream;
};
return { Readable, addReadableSide };
