// Hashes and random values.
"use strict";
const { blockSizes, hasher, fillRandomly } = natives("hashes");
const { coded, badType, typed, integer, absentMembers, callable, DOMException } = builtin("internal/errors");
const { nextTick } = natives("loop");

const BLOCK_SIZES = blockSizes();
let classes;

/** @type {(value: any, encoding?: string, name?: string) => Buffer} */
function bytesOf(value, encoding, name = "data") {
  const { Buffer } = builtin("buffer");
  if (ArrayBuffer.isView(value)) return Buffer.from(value.buffer, value.byteOffset, value.byteLength);
  if (typeof value === "string" || value instanceof ArrayBuffer) return Buffer.from(value, encoding);
  throw badType(name, "of type string or an instance of Buffer, TypedArray, or DataView", value);
}

/** @type {(bytes: Uint8Array, encoding?: string) => Buffer | string} */
const encoded = (bytes, encoding) =>
  builtin("buffer").Buffer.isEncoding(encoding) ? bytesOf(bytes).toString(encoding) : bytesOf(bytes);

/** @type {(algorithm: string) => string} */
function nameOf(algorithm) {
  const name = typed(algorithm, "string", "algorithm")
    .toLowerCase()
    .replace(/^rsa-/, "")
    .replace(/^sha-/, "sha")
    .replace("/", "-");
  if (!Object.hasOwn(BLOCK_SIZES, name)) throw new Error(`Digest method not supported: ${algorithm}`);
  return name;
}

/** @type {(name: string, ...parts: (string | Uint8Array)[]) => Uint8Array} */
function digestOf(name, ...parts) {
  const step = hasher(name);
  for (const part of parts) step(part);
  return step();
}

/** @type {(name: string, secret: any) => Uint8Array[]} The inner and the outer block of an HMAC: RFC 2104. */
function padKey(name, secret) {
  const [key, block] = [bytesOf(secret, undefined, "key"), new Uint8Array(BLOCK_SIZES[name])];
  block.set(key.length > block.length ? digestOf(name, key) : key);
  return [0x36, 0x5c].map((pad) => block.map((byte) => byte ^ pad));
}

/** @type {() => { Hash: Function, Hmac: Function }} They are streams, so they are made when first needed. */
function makeClasses() {
  class Hash extends builtin("stream").Transform {
    #step;
    #finish;

    /** @param {string | Function} algorithm Or the state to go on from. @param {object} [options] @param {Function} [finish] */
    constructor(algorithm, options, finish) {
      super(options);
      [this.#step, this.#finish] = [typeof algorithm === "function" ? algorithm : hasher(nameOf(algorithm)), finish];
    }

    /** @returns {Function} */
    get #state() {
      if (!this.#step) throw coded(Error, "ERR_CRYPTO_HASH_FINALIZED", "Digest already called");
      return this.#step;
    }

    /** @param {string | ArrayBufferView} data @param {string} [encoding] @returns {this} */
    update(data, encoding) {
      this.#state(
        ArrayBuffer.isView(data) || (typeof data === "string" && (!encoding || encoding === "utf8"))
          ? data
          : bytesOf(data, encoding),
      );
      return this;
    }

    /** @param {string} [encoding] @returns {Buffer | string} */
    digest(encoding) {
      const bytes = this.#state();
      this.#step = undefined;
      return encoded(this.#finish?.(bytes) ?? bytes, encoding);
    }

    /** @param {object} [options] @returns {Hash} */
    copy(options) {
      return new Hash(this.#state(true), options, this.#finish);
    }
    /** @param {Buffer} chunk @param {string} encoding @param {Function} callback */
    _transform(chunk, encoding, callback) {
      (this.update(chunk, encoding), callback());
    }
    /** @param {Function} callback */
    _flush(callback) {
      callback(null, this.#step ? this.copy().digest() : undefined);
    }
  }

  class Hmac extends Hash {
    /** @param {string} algorithm @param {string | ArrayBufferView} key @param {object} [options] */
    constructor(algorithm, key, options) {
      const [inner, outer] = padKey(nameOf(algorithm), key);
      super(algorithm, options, (bytes) => digestOf(nameOf(algorithm), outer, bytes));
      this.update(inner);
    }
  }
  return { Hash: callable(Hash), Hmac: callable(Hmac) };
}

/** @type {<T extends ArrayBufferView | ArrayBuffer>(target: T, offset?: number, count?: number) => T} */
function randomFillSync(target, offset = 0, count) {
  const [bytes, unit] = [bytesOf(typed(target, "object", "buf")), target.BYTES_PER_ELEMENT ?? 1];
  const start = integer(offset * unit, "offset", 0, bytes.length);
  fillRandomly(
    bytes.subarray(start, count === undefined ? count : start + integer(count * unit, "size", 0, bytes.length - start)),
  );
  return target;
}

/** @type {(least: number, limit?: number) => number} */
function randomInt(least, limit) {
  if (limit === undefined) [least, limit] = [0, least];
  const range = integer(
    integer(limit, "max", integer(least, "min", -Number.MAX_SAFE_INTEGER) + 1) - least,
    "max - min",
    1,
    2 ** 48 - 1,
  );
  for (;;) {
    // Numbers from the last, partial run of the range would favour its start.
    const number = crypto.randomBytes(6).readUIntBE(0, 6);
    if (number < 2 ** 48 - (2 ** 48 % range)) return least + (number % range);
  }
}

/** @type {(make: Function) => Function} The function, which hands its result to a last argument that is a callback. */
const withCallback =
  (make) =>
  (...values) =>
    typeof values.at(-1) === "function" ? nextTick(values.pop(), null, make(...values)) : make(...values);

const webcrypto = {
  /** @template {ArrayBufferView} T @param {T} array @returns {T} */
  getRandomValues(array) {
    if (!/Int\d|Uint\d/.test(array?.[Symbol.toStringTag]))
      throw new DOMException("The data argument must be an integer-type TypedArray", "TypeMismatchError");
    if (array.byteLength > 65536)
      throw new DOMException("The requested length exceeds 65,536 bytes", "QuotaExceededError");
    fillRandomly(array);
    return array;
  },
  /** @returns {string} */
  randomUUID() {
    const bytes = webcrypto.getRandomValues(new Uint8Array(16));
    [bytes[6], bytes[8]] = [(bytes[6] & 0x0f) | 0x40, (bytes[8] & 0x3f) | 0x80];
    return bytes.toHex().replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
  },
  subtle: {
    /** @type {(algorithm: string | { name: string }, data: BufferSource) => Promise<ArrayBuffer>} */
    digest: async (algorithm, data) => digestOf(nameOf(algorithm.name ?? algorithm), bytesOf(data)).buffer,
  },
};

const crypto = {
  ...webcrypto,
  webcrypto,
  randomFillSync,
  ...absentMembers(
    "crypto",
    `createCipheriv createDecipheriv createSign createVerify createPrivateKey createPublicKey createSecretKey sign verify
    generateKeyPair generateKeyPairSync createECDH createDiffieHellman publicEncrypt privateDecrypt pbkdf2 pbkdf2Sync scrypt scryptSync hkdf hkdfSync
    KeyObject X509Certificate`,
  ),
  constants: {},
  /** @type {(algorithm: string, options?: object) => import("crypto").Hash} */
  createHash: (algorithm, options) => new crypto.Hash(typed(algorithm, "string", "algorithm"), options),
  /** @type {(algorithm: string, key: string | ArrayBufferView, options?: object) => import("crypto").Hmac} */
  createHmac: (algorithm, key, options) => new crypto.Hmac(algorithm, key, options),
  /** @type {(algorithm: string, data: string | ArrayBufferView, encoding?: string) => Buffer | string} */
  hash: (algorithm, data, encoding = "hex") =>
    encoded(digestOf(nameOf(algorithm), typeof data === "string" ? data : bytesOf(data)), encoding),
  /** @type {() => string[]} */
  getHashes: () => Object.keys(BLOCK_SIZES),
  /** @type {() => number} */
  getFips: () => 0,
  randomBytes: withCallback((size) => randomFillSync(builtin("buffer").Buffer.alloc(size))),
  randomFill: withCallback(randomFillSync),
  randomInt: withCallback(randomInt),
  /** @param {ArrayBufferView} left @param {ArrayBufferView} right @returns {boolean} */
  timingSafeEqual(left, right) {
    const [first, second] = [bytesOf(left), bytesOf(right)];
    if (first.length !== second.length)
      throw coded(RangeError, "ERR_CRYPTO_TIMING_SAFE_EQUAL_LENGTH", "Input buffers must have the same byte length");
    return first.reduce((differences, byte, index) => differences | (byte ^ second[index]), 0) === 0;
  },
  /** @returns {Function} */
  get Hash() {
    return (classes ??= makeClasses()).Hash;
  },
  /** @returns {Function} */
  get Hmac() {
    return (classes ??= makeClasses()).Hmac;
  },
};
return crypto;
