// Streams over descriptors that may block: the standard ones, and those to a child process.
"use strict";
const { Writable, Duplex } = builtin("stream");
const { startWaiting, start } = natives("operations");
const { reference } = natives("loop");
const { write, isTerminal } = natives("output");

const CHUNK = 65536;

/** A thread waits for each read and write. A paused or unreferenced pipe does not keep the program alive. */
class Pipe extends Duplex {
  #wait;
  #isReferenced = true;
  #busy = 0;

  /** @param {number} fd @param {{ readable?: boolean, writable?: boolean }} sides */
  constructor(fd, sides) {
    super(sides);
    this.fd = fd;
    this.on("pause", () => this.#hold()).on("resume", () => this.#hold());
  }

  /** @returns {void} */
  #hold() {
    const isWanted = this.readableFlowing !== false || this.listenerCount("readable") > 0 || this.fd !== 0;
    if (this.#wait !== undefined) reference(this.#wait, this.#isReferenced && isWanted && !this.destroyed);
  }

  /** @param {string} name @param {unknown[]} values @param {Function} callback @returns {number} */
  #start(name, values, callback) {
    this.#busy++;
    return startWaiting(
      name,
      (error, result) => {
        this.#busy--;
        if (this.destroyed) this.#release();
        callback(error, result);
      },
      this.fd,
      ...values,
    );
  }

  /** A descriptor that a thread still uses cannot be closed yet. @returns {void} */
  #release() {
    if (this.#busy === 0 && this.fd > 2) start("close", () => {}, this.fd);
  }

  /** @returns {void} */
  _read() {
    this.#wait = this.#start("read", [CHUNK], (error, bytes) => {
      this.#wait = undefined;
      if (this.destroyed) return;
      if (error && error.code !== "ECONNRESET") this.destroy(error);
      else this.push(bytes?.length > 0 ? bytes : null);
    });
    this.#hold();
  }

  /** @param {{ chunk: Buffer }[]} writes @param {Function} callback */
  _writev(writes, callback) {
    this.#start("write", [builtin("buffer").Buffer.concat(writes.map(({ chunk }) => chunk))], callback);
  }

  /** @param {Function} callback */
  _final(callback) {
    if (this.readable) start("shutdown", () => callback(), this.fd);
    else callback();
  }

  /** @param {Error | null} error @param {Function} callback */
  _destroy(error, callback) {
    this.#hold();
    this.#release();
    callback(error);
  }

  /** @returns {this} */
  ref() {
    return ((this.#isReferenced = true), this.#hold(), this);
  }
  /** @returns {this} */
  unref() {
    return ((this.#isReferenced = false), this.#hold(), this);
  }
}

/** Writes at once, so that nothing is lost at exit. It cannot be closed. */
class Output extends Writable {
  /** @param {number} fd */
  constructor(fd) {
    super({ decodeStrings: false, autoDestroy: false });
    this.fd = fd;
  }

  /** @param {string | Uint8Array} chunk @param {any} [encoding] @param {Function} [callback] @returns {boolean} */
  write(chunk, encoding, callback) {
    if (
      typeof chunk !== "string" ||
      encoding !== undefined ||
      callback !== undefined ||
      this.writableCorked ||
      this._write !== writeNow
    ) {
      return super.write(chunk, encoding, callback);
    }
    write(this.fd, chunk);
    return true;
  }

  /** @param {string | Uint8Array} chunk @param {string} encoding @param {Function} callback */
  _write(chunk, encoding, callback) {
    const bytes =
      typeof chunk === "string" && encoding !== "utf8" ? builtin("buffer").Buffer.from(chunk, encoding) : chunk;
    if (this.fd <= 2) write(this.fd, bytes);
    else builtin("fs").writeSync(this.fd, bytes);
    callback();
  }

  /** @returns {this} */
  destroy() {
    return this;
  }
}
const writeNow = Output.prototype._write;
Output.prototype._isStdio = true;
// It never keeps the program alive.
Output.prototype.ref = Output.prototype.unref = Output.prototype.destroySoon = Output.prototype.destroy;

return {
  Pipe,
  Output,
  /** @type {() => Readable} */
  standardInput: () => (isTerminal(0) ? new (builtin("tty").ReadStream)(0) : new Pipe(0, { writable: false })),
  /** @type {(fd: number) => Writable} From now on the console writes through it, since a program may replace `write`. */
  standardOutput: (fd) => (shared[fd] = isTerminal(fd) ? new (builtin("tty").WriteStream)(fd) : new Output(fd)),
};
