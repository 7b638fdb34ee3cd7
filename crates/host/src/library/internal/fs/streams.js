// Files as streams. They are plain functions with an `open` method, which packages such as graceful-fs replace.
"use strict";
const { Readable, Writable, finished } = builtin("stream");
const { Buffer } = builtin("buffer");
const { optionsOf, pathOf } = builtin("internal/fs/operations");

const OWN = Symbol("file");

/** @type {(stream: any, Parent: Function, path: any, options: Record<string, any>, flags: string) => void} */
function setUp(stream, Parent, path, options, flags) {
  const handle = typeof options.fd === "object" ? options.fd : undefined;
  Object.assign(stream, {
    fd: handle?.fd ?? options.fd ?? null,
    flags: options.flags ?? flags,
    mode: options.mode ?? 0o666,
    start: options.start,
    pos: options.start,
  });
  if (stream.fd === null) stream.path = pathOf(path);
  stream[OWN] = { fs: options.fs ?? builtin("fs"), handle, isBusy: false, afterwards: undefined };
  Parent.call(stream, {
    highWaterMark: options.highWaterMark,
    encoding: options.encoding,
    defaultEncoding: options.encoding ?? undefined,
    signal: options.signal,
    emitClose: options.emitClose,
    autoDestroy: options.autoClose !== false,
  });
}

/** @type {(stream: any, method: "read" | "write", buffer: Buffer, callback: Function) => void} */
function transfer(stream, method, buffer, callback) {
  const own = stream[OWN];
  own.isBusy = true;
  own.fs[method](stream.fd, buffer, 0, buffer.length, stream.pos, (error, count) => {
    own.isBusy = false;
    if (!error && stream.pos !== undefined) stream.pos += count;
    own.afterwards?.();
    callback(error, count);
  });
}

const common = {
  /** @returns {void} */
  open() {
    this[OWN].fs.open(this.path, this.flags, this.mode, (error, fd) => {
      if (error) return this.emit("error", error);
      this.emit("open", (this.fd = fd));
    });
  },

  /** Opening is over when `open`, ours or another, emits. @param {Function} callback */
  _construct(callback) {
    if (this.fd !== null) return callback();
    this.emit = (event, ...values) => {
      if (event === "open" || event === "error") delete this.emit;
      if (event === "error") return (callback(values[0]), true);
      if (event === "open") callback();
      const wasHeard = Object.getPrototypeOf(this).emit.call(this, event, ...values);
      return event === "open" ? this.emit("ready") : wasHeard;
    };
    this.open();
  },

  /** @param {Error | null} error @param {Function} callback */
  _destroy(error, callback) {
    const [own, { fd }] = [this[OWN], this];
    if (own.isBusy) return void (own.afterwards = () => this._destroy(error, callback));
    this.fd = null;
    if (fd === null) callback(error);
    else if (own.handle) own.handle.close().then(() => callback(error), callback);
    else own.fs.close(fd, (failure) => callback(error ?? failure));
  },

  /** @param {Function} [callback] */
  close(callback) {
    if (callback) finished(this, (error) => callback(error?.code === "ERR_STREAM_PREMATURE_CLOSE" ? undefined : error));
    if (this.writable) this.end(() => this.destroy());
    else if (!this.writableEnded || this.writableFinished) this.destroy();
  },
};

/** @constructor @param {any} path @param {any} [options] */
function ReadStream(path, options) {
  if (!(this instanceof ReadStream)) return new ReadStream(path, options);
  setUp(this, Readable, path, optionsOf(options), "r");
  Object.assign(this, { end: options?.end ?? Infinity, bytesRead: 0 });
}

/** @constructor @param {any} path @param {any} [options] */
function WriteStream(path, options) {
  if (!(this instanceof WriteStream)) return new WriteStream(path, options);
  setUp(this, Writable, path, optionsOf(options), "w");
  this.bytesWritten = 0;
}

for (const [Class, Parent] of [
  [ReadStream, Readable],
  [WriteStream, Writable],
]) {
  Object.assign(Object.setPrototypeOf(Object.setPrototypeOf(Class, Parent).prototype, Parent.prototype), common);
  Object.defineProperty(Class.prototype, "pending", {
    get() {
      return this.fd === null;
    },
    configurable: true,
  });
}

/** @param {number} size */
ReadStream.prototype._read = function (size) {
  const buffer = Buffer.alloc(Math.max(Math.min(size, this.end + 1 - (this.pos ?? this.bytesRead)), 0));
  transfer(this, "read", buffer, (error, count) => {
    if (error) return this.destroy(error);
    this.bytesRead += count;
    this.push(count === 0 ? null : count < buffer.length ? Buffer.from(buffer.subarray(0, count)) : buffer);
  });
};

/** @param {{ chunk: Buffer }[]} writes @param {Function} callback */
WriteStream.prototype._writev = function (writes, callback) {
  transfer(
    this,
    "write",
    Buffer.concat(writes.map(({ chunk }) => chunk)),
    (error, count) => ((this.bytesWritten += count ?? 0), callback(error)),
  );
};
WriteStream.prototype.destroySoon = Writable.prototype.end;
return { ReadStream, WriteStream };
