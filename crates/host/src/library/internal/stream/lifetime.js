// What every stream has: construction, destruction, and a way to wait for its end.
"use strict";
const EventEmitter = builtin("events");
const { coded, whenAborted, AbortError, badType } = builtin("internal/errors");
const { nextTick } = natives("loop");

const defaults = { bytes: 65536, objects: 16 };

/** The base of all streams, and of those in the oldest style, which only emit `data`. @constructor @param {object} [options] */
function Stream(options) {
  EventEmitter.call(this, options);
}
Object.setPrototypeOf(Stream, EventEmitter);
Object.setPrototypeOf(Stream.prototype, EventEmitter.prototype);

/** @template {NodeJS.WritableStream} T @param {T} target @param {{ end?: boolean }} [options] @returns {T} */
Stream.prototype.pipe = function (target, options) {
  this.on("data", (chunk) => target.writable && target.write(chunk) === false && this.pause?.());
  target.on("drain", () => this.readable && this.resume?.());
  if (options?.end !== false && !target._isStdio) this.once("end", () => target.end());
  target.emit("pipe", this);
  return target;
};

/** @type {(stream: any) => object[]} */
const sidesOf = (stream) => [stream._readableState, stream._writableState].filter(Boolean);
/** @type {(stream: any, facts: object) => void} */
const mark = (stream, facts) => sidesOf(stream).forEach((side) => Object.assign(side, facts));

/** @type {(options: any, side: "readable" | "writable") => object} What the two sides' states have in common. */
function newState(options, side) {
  const objectMode = !!(options?.objectMode || options?.[`${side}ObjectMode`]);
  return {
    objectMode,
    highWaterMark:
      options?.highWaterMark ?? options?.[`${side}HighWaterMark`] ?? (objectMode ? defaults.objects : defaults.bytes),
    length: 0,
    constructed: true,
    destroyed: false,
    closed: false,
    closeEmitted: false,
    errored: null,
    errorEmitted: false,
    autoDestroy: options?.autoDestroy !== false,
    emitClose: options?.emitClose !== false,
    defaultEncoding: options?.defaultEncoding ?? "utf8",
  };
}

/** @type {(stream: any, error: Error) => void} */
function emitError(stream, error) {
  if (sidesOf(stream).some((side) => side.errorEmitted)) return;
  mark(stream, { errorEmitted: true });
  stream.emit("error", error);
}

/** @type {(stream: any, error: Error) => void} */
function fail(stream, error) {
  const sides = sidesOf(stream);
  if (sides.some((side) => side.destroyed)) return;
  if (sides.some((side) => side.autoDestroy)) return void stream.destroy(error);
  for (const side of sides) side.errored ??= error;
  nextTick(emitError, stream, error);
}

/** @type {(stream: any) => void} Closes a stream once each of its sides is done. */
function closeIfDone(stream) {
  if (sidesOf(stream).every((side) => side.autoDestroy && (side.endEmitted || side.finished))) stream.destroy();
}

/** @type {(stream: any, options: any, methods: string[]) => void} Takes the constructor's options, after the states are made. */
function start(stream, options, methods) {
  for (const name of [...methods, "destroy", "construct"])
    if (typeof options?.[name] === "function") stream[`_${name}`] = options[name];
  Stream.call(stream, options);
  if (options?.signal) addAbortSignal(options.signal, stream);
  if (typeof stream._construct !== "function") return;
  mark(stream, { constructed: false });
  const proceed = (error) => {
    if (error) fail(stream, error);
    mark(stream, { constructed: true });
    for (const side of sidesOf(stream)) side.proceed();
  };
  nextTick(() => {
    try {
      stream._construct((error) => nextTick(proceed, error));
    } catch (error) {
      proceed(error);
    }
  });
}

/** @this {any} @param {Error} [error] @param {Function} [callback] @returns {any} */
function destroy(error, callback) {
  const sides = sidesOf(this);
  if (sides.some((side) => side.destroyed)) return (callback?.(), this);
  for (const side of sides) Object.assign(side, { destroyed: true, errored: side.errored ?? error ?? null });
  if (this._writableState) nextTick(this._writableState.proceed);
  const close = (failure) => {
    if (sides[0].closed) return;
    for (const side of sides) Object.assign(side, { closed: true, errored: side.errored ?? failure ?? null });
    callback?.(failure);
    nextTick(() => {
      if (failure) emitError(this, failure);
      mark(this, { closeEmitted: true });
      if (sides[0].emitClose) this.emit("close");
    });
  };
  const release = () => {
    try {
      this._destroy(error ?? null, close);
    } catch (thrown) {
      close(thrown);
    }
  };
  if (sides[0].constructed) release();
  else sides[0].proceed = release;
  return this;
}

/** @type {(prototype: object, getters: Record<string, (state: any) => unknown>, stateName: string) => void} */
function defineGetters(prototype, getters, stateName) {
  for (const [name, read] of Object.entries(getters)) {
    // Older subclasses assign these names as flags of their own.
    const set = function (value) {
      if (this[stateName] && /^(readable|writable|destroyed)$/.test(name))
        for (const side of name === "destroyed" ? sidesOf(this) : [this[stateName]]) side[name] = value;
    };
    Object.defineProperty(prototype, name, {
      get() {
        return this[stateName] && read(this[stateName]);
      },
      set,
      configurable: true,
    });
  }
}

/** @type {(Class: Function, stateName: string) => void} */
function inherit(Class, stateName) {
  Object.setPrototypeOf(Class, Stream);
  Object.assign(Object.setPrototypeOf(Class.prototype, Stream.prototype), {
    destroy,
    _destroy: (error, callback) => callback(error),
    [Symbol.asyncDispose]() {
      return new Promise((resolve) =>
        finished(this.destroy(this.readableEnded || this.writableFinished ? null : new AbortError()), () => resolve()),
      );
    },
  });
  defineGetters(
    Class.prototype,
    { destroyed: (state) => state.destroyed, closed: (state) => state.closed, errored: (state) => state.errored },
    stateName,
  );
}

/** @type {(stream: any, options: any, callback?: Function) => () => void} */
function finished(stream, options, callback) {
  if (typeof options === "function") [options, callback] = [{}, options];
  if (typeof stream?.on !== "function") throw badType("stream", "an instance of Stream", stream);
  const [reading, writing] = [stream._readableState, stream._writableState];
  let awaitsEnd =
    (options?.readable ?? (reading ? reading.readable !== false : !!stream.readable)) && !reading?.endEmitted;
  let awaitsFinish =
    (options?.writable ?? (writing ? writing.writable !== false : !!stream.writable)) && !writing?.finished;
  let isDone = false;
  const done = (...error) => {
    if (isDone) return;
    isDone = true;
    callback.apply(stream, error);
  };
  const willClose = () =>
    sidesOf(stream).length > 0 &&
    sidesOf(stream).every(
      (side) => side.autoDestroy && side.emitClose && !side.closeEmitted && (side.endEmitted || side.finished),
    );
  const check = () => awaitsEnd || awaitsFinish || willClose() || done();
  const close = () => {
    const error = reading?.errored ?? writing?.errored;
    if (error || awaitsEnd || awaitsFinish)
      done(error ?? coded(Error, "ERR_STREAM_PREMATURE_CLOSE", "Premature close"));
    else done();
  };
  const listeners = Object.entries({
    end: () => ((awaitsEnd = false), check()),
    finish: () => ((awaitsFinish = false), check()),
    close,
    ...(options?.error !== false && { error: done }),
  });
  for (const [event, listener] of listeners) stream.on(event, listener);
  if (sidesOf(stream).some((side) => side.closeEmitted || side.errorEmitted)) nextTick(close);
  else if (reading || writing) nextTick(check);
  const cancel = whenAborted(options?.signal, (error) => nextTick(done, error));
  return () => {
    isDone = true;
    cancel();
    for (const [event, listener] of listeners) stream.removeListener(event, listener);
  };
}

/** @type {<T>(signal: AbortSignal, stream: T) => T} */
function addAbortSignal(signal, stream) {
  stream.once(
    "close",
    whenAborted(signal, (error) => stream.destroy(error)),
  );
  return stream;
}

/** @type {(chunk: any) => Buffer} */
function toBuffer(chunk) {
  const { Buffer } = builtin("buffer");
  if (!ArrayBuffer.isView(chunk))
    throw badType("chunk", "of type string or an instance of Buffer, TypedArray, or DataView", chunk);
  return chunk instanceof Buffer ? chunk : Buffer.from(chunk.buffer, chunk.byteOffset, chunk.byteLength);
}

/** @type {(name: string) => Error} */
const notImplemented = (name) => coded(Error, "ERR_METHOD_NOT_IMPLEMENTED", `The ${name}() method is not implemented`);

/** Taking the first item does not move the rest. */
class Queue {
  items = [];
  first = 0;

  /** @returns {number} */
  get length() {
    return this.items.length - this.first;
  }
  /** @param {unknown} item */
  push(item) {
    this.items.push(item);
  }
  /** @param {unknown} item */
  unshift(item) {
    this.first > 0 ? (this.items[--this.first] = item) : this.items.unshift(item);
  }
  /** @returns {any} */
  peek() {
    return this.items[this.first];
  }
  /** @returns {any[]} */
  takeAll() {
    const all = this.items.slice(this.first);
    [this.items, this.first] = [[], 0];
    return all;
  }

  /** @returns {any} */
  shift() {
    const item = this.items[this.first];
    this.items[this.first++] = undefined;
    if (this.first * 2 >= this.items.length) [this.items, this.first] = [this.items.slice(this.first), 0];
    return item;
  }
}

return {
  Stream,
  Queue,
  defaults,
  newState,
  start,
  inherit,
  defineGetters,
  fail,
  closeIfDone,
  finished,
  addAbortSignal,
  toBuffer,
  notImplemented,
};
