// Deflate, zlib and gzip: whole buffers, and streams.
"use strict";
const { codec, crc32 } = natives("compression");
const { Buffer } = builtin("buffer");
const { Transform } = builtin("stream");
const { coded, badType, integer, absentMembers, unsupported, callable } = builtin("internal/errors");

const constants = {
  Z_NO_FLUSH: 0,
  Z_PARTIAL_FLUSH: 1,
  Z_SYNC_FLUSH: 2,
  Z_FULL_FLUSH: 3,
  Z_FINISH: 4,
  Z_BLOCK: 5,
  Z_OK: 0,
  Z_STREAM_END: 1,
  Z_NEED_DICT: 2,
  Z_ERRNO: -1,
  Z_STREAM_ERROR: -2,
  Z_DATA_ERROR: -3,
  Z_MEM_ERROR: -4,
  Z_BUF_ERROR: -5,
  Z_VERSION_ERROR: -6,
  Z_NO_COMPRESSION: 0,
  Z_BEST_SPEED: 1,
  Z_BEST_COMPRESSION: 9,
  Z_DEFAULT_COMPRESSION: -1,
  Z_DEFAULT_STRATEGY: 0,
  Z_DEFAULT_CHUNK: 16384,
  Z_MIN_CHUNK: 64,
  Z_DEFAULT_LEVEL: -1,
  Z_DEFAULT_WINDOWBITS: 15,
  Z_DEFAULT_MEMLEVEL: 8,
};
const { Z_FINISH } = constants;
const EMPTY = new Uint8Array(0);

/** @type {(value: any) => Uint8Array} */
function bytesOf(value) {
  if (ArrayBuffer.isView(value)) return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  if (typeof value === "string" || value instanceof ArrayBuffer) return Buffer.from(value);
  throw badType("buffer", "of type string or an instance of Buffer, TypedArray, DataView, or ArrayBuffer", value);
}

class Zlib extends Transform {
  #format;
  #level;
  #options;
  #step;
  #hasEnded = false;
  #resume;
  bytesWritten = 0;
  /** Packages that drive a stream by hand, through `_processChunk`, expect this. */
  _handle = { close() {} };

  /** @param {string | undefined} format None is told by the first byte. @param {boolean} deflates @param {import("zlib").ZlibOptions} [options] */
  constructor(format, deflates, options = {}) {
    super({ ...options, flush: undefined, encoding: undefined, objectMode: false });
    if (options?.dictionary) throw unsupported("A zlib dictionary");
    const level = integer(options?.level ?? -1, "options.level", -1, 9);
    [this.#format, this.#level, this.#options] = [
      format,
      deflates ? (level < 0 ? 6 : level) : undefined,
      { ...options },
    ];
  }

  /** @param {Uint8Array} input @param {number} flush @returns {Generator<Buffer>} */
  *#convert(input, flush) {
    for (let mayHaveMore = flush !== 0; input.length > 0 || mayHaveMore;) {
      // A gzip file may be several joined. Anything else after the end is ignored.
      if (this.#hasEnded && (this.#format !== "gzip" || input[0] !== 0x1f || this.#level !== undefined)) return;
      if (this.#hasEnded) this.reset();
      this.#step ??= codec(
        (this.#format ??= input[0] === 0x1f ? "gzip" : "zlib"),
        this.#options.windowBits || 15,
        this.#level,
      );
      let output, taken;
      try {
        [output, taken, this.#hasEnded, mayHaveMore] = this.#step(input, flush);
      } catch (error) {
        throw Object.assign(error, { errno: constants[error.code] });
      }
      input = input.subarray(taken);
      this.bytesWritten += taken;
      if (output.length > 0) yield Buffer.from(output.buffer);
    }
    if (flush === Z_FINISH && !this.#hasEnded)
      throw coded(Error, "Z_BUF_ERROR", "unexpected end of file", { errno: constants.Z_BUF_ERROR });
  }

  /** Pushes the pieces no faster than they are read. @param {Iterator<Buffer>} pieces @param {Function} callback */
  #pour(pieces, callback) {
    try {
      for (let piece; (piece = pieces.next().value);)
        if (!this.push(piece)) return void (this.#resume = () => this.#pour(pieces, callback));
    } catch (error) {
      return callback(error);
    }
    callback();
  }

  /** @param {number} size */
  _read(size) {
    const resume = this.#resume;
    this.#resume = undefined;
    if (resume) resume();
    else super._read(size);
  }

  /** @param {Buffer & { flush?: number }} chunk @param {string} _ @param {Function} callback */
  _transform(chunk, _, callback) {
    this.#pour(this.#convert(chunk, chunk.flush ?? this.#options.flush ?? 0), callback);
  }

  /** @param {Function} callback */
  _flush(callback) {
    const isUnused = this.#level === undefined && this.bytesWritten === 0;
    this.#pour(this.#convert(EMPTY, isUnused ? 0 : (this.#options.finishFlush ?? Z_FINISH)), callback);
  }

  /** @param {Uint8Array} chunk @param {number} flush @returns {Buffer} */
  _processChunk(chunk, flush) {
    const [pieces, { maxOutputLength = Infinity }] = [[], this.#options];
    let length = 0;
    for (const piece of this.#convert(chunk, flush)) {
      if ((length += piece.length) > maxOutputLength)
        throw coded(RangeError, "ERR_BUFFER_TOO_LARGE", `Cannot create a Buffer larger than ${maxOutputLength} bytes`);
      pieces.push(piece);
    }
    return Buffer.concat(pieces, length);
  }

  /** @param {number | Function} [kind] @param {Function} [callback] */
  flush(kind = constants.Z_FULL_FLUSH, callback) {
    if (typeof kind === "function") this.flush(undefined, kind);
    else if (!this.writableEnded) this.write(Object.assign(Buffer.alloc(0), { flush: kind }), callback);
    else if (callback) builtin("stream").finished(this, { readable: false }, () => callback());
  }

  /** @returns {void} */
  reset() {
    [this.#step, this.#hasEnded] = [undefined, false];
  }
  /** @param {Function} [callback] */
  close(callback) {
    (callback ? this.once("close", callback) : this).destroy();
  }
}

const zlib = {
  constants,
  ...constants,
  ...absentMembers(
    "zlib",
    "brotliCompress brotliCompressSync brotliDecompress brotliDecompressSync createBrotliCompress createBrotliDecompress",
  ),
  /** @type {(data: string | ArrayBufferView, start?: number) => number} */
  crc32: (data, start = 0) => crc32(bytesOf(data), start),
};
for (const [name, format, deflates] of [
  ["Deflate", "zlib", true],
  ["Inflate", "zlib"],
  ["Gzip", "gzip", true],
  ["Gunzip", "gzip"],
  ["DeflateRaw", "raw", true],
  ["InflateRaw", "raw"],
  ["Unzip"],
]) {
  const { [name]: Class } = {
    [name]: class extends Zlib {
      constructor(options) {
        super(format, deflates, options);
      }
    },
  };
  const verb = name[0].toLowerCase() + name.slice(1);
  zlib[name] = callable(Class);
  zlib[`create${name}`] = (options) => new Class(options);
  const convert = (zlib[`${verb}Sync`] = (input, options) =>
    new Class(options)._processChunk(bytesOf(input), options?.finishFlush ?? Z_FINISH));
  zlib[verb] = (input, options, callback = options) => {
    const bytes = bytesOf(input);
    const later = new Promise(builtin("timers").setImmediate).then(() =>
      convert(bytes, callback === options ? undefined : options),
    );
    builtin("util").callbackify(() => later)(callback);
  };
}
return zlib;
