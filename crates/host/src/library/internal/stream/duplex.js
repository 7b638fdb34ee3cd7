// Streams with both sides.
"use strict";
const { start, notImplemented } = builtin("internal/stream/lifetime");
const { Readable, addReadableSide } = builtin("internal/stream/readable");
const { addWritableSide, addWritableMethods } = builtin("internal/stream/writable");

/** The callback of the write that waits for the reader to catch up. */
const HELD = Symbol("held");

/** @constructor @param {import("stream").DuplexOptions} [options] */
function Duplex(options) {
  if (!(this instanceof Duplex)) return new Duplex(options);
  addReadableSide(this, options);
  addWritableSide(this, options);
  this.allowHalfOpen = options?.allowHalfOpen !== false;
  if (options?.readable === false)
    Object.assign(this._readableState, { readable: false, ended: true, endEmitted: true });
  if (options?.writable === false)
    Object.assign(this._writableState, {
      writable: false,
      ending: true,
      ended: true,
      finalCalled: true,
      finished: true,
    });
  start(this, options, ["read", "write", "writev", "final"]);
}

/** @constructor @param {import("stream").TransformOptions} [options] */
function Transform(options) {
  if (!(this instanceof Transform)) return new Transform(options);
  Duplex.call(this, options);
  this._readableState.sync = false;
  for (const name of ["transform", "flush"])
    if (typeof options?.[name] === "function") this[`_${name}`] = options[name];
  // A `_final` of the program's own does not take the place of flushing.
  this.on("prefinish", () => this._final !== flush && flush.call(this, (error) => error && this.destroy(error)));
}

/** @constructor @param {import("stream").TransformOptions} [options] */
function PassThrough(options) {
  if (!(this instanceof PassThrough)) return new PassThrough(options);
  Transform.call(this, options);
}

for (const [Class, Parent] of [
  [Duplex, Readable],
  [Transform, Duplex],
  [PassThrough, Transform],
]) {
  Object.setPrototypeOf(Object.setPrototypeOf(Class, Parent).prototype, Parent.prototype);
}
addWritableMethods(Duplex.prototype);

/** @this {Transform} @param {Function} callback */
function flush(callback) {
  const done = (error, data) => {
    if (error) return callback(error);
    if (data !== undefined && data !== null) this.push(data);
    this.push(null);
    callback();
  };
  if (this._flush && !this.destroyed) this._flush(done);
  else done();
}

Object.assign(Transform.prototype, {
  _final: flush,
  /** @returns {void} */
  _transform() {
    throw notImplemented("_transform");
  },

  /** @param {any} chunk @param {string} encoding @param {Function} callback */
  _write(chunk, encoding, callback) {
    const [state, before] = [this._readableState, this._readableState.length];
    this._transform(chunk, encoding, (error, data) => {
      if (error) return callback(error);
      if (data !== undefined && data !== null) this.push(data);
      if (state.length > before && state.length >= state.highWaterMark && !this._writableState.ending)
        this[HELD] = callback;
      else callback();
    });
  },

  /** @returns {void} */
  _read() {
    const callback = this[HELD];
    this[HELD] = undefined;
    callback?.();
  },
});

/** @type {(chunk: any, encoding: string, callback: Function) => void} */
PassThrough.prototype._transform = (chunk, encoding, callback) => callback(null, chunk);

/** @type {(source: any) => Duplex} */
Duplex.from = (source) => builtin("internal/stream/pipeline").duplexOf(source);
return { Duplex, Transform, PassThrough };
