// Buffer: a Uint8Array that knows encodings.
"use strict";
const text = natives("encoding");
const { coded, badType, outOfRange, typed, integer, lazily, DOMException } = builtin("internal/errors");

const MAX_LENGTH = Number.MAX_SAFE_INTEGER;
const MAX_STRING_LENGTH = 2 ** 29 - 24;
const { subarray, fill, indexOf, lastIndexOf } = Uint8Array.prototype;

/** What makes a buffer. `Buffer` itself is a plain function, which older code calls without `new`. */
class Bytes extends Uint8Array {}

/** @type {(value: any, encodingOrOffset?: string | number, length?: number) => Buffer} */
function Buffer(value, encodingOrOffset, length) {
  return typeof value === "number" ? Buffer.alloc(value) : Buffer.from(value, encodingOrOffset, length);
}
Buffer.prototype = Bytes.prototype;
Object.defineProperty(Bytes.prototype, "constructor", { value: Buffer });
Object.defineProperty(Object.setPrototypeOf(Buffer, Uint8Array), Symbol.species, { value: Bytes, configurable: true });

/** @type {(string: string) => Uint8Array} */
function fromBase64(string) {
  if (/[^\dA-Za-z+/]/.test(string.slice(0, -2)) || !/^[\dA-Za-z+/]*$/.test(string.slice(-2).replace(/=+$/, ""))) {
    string = string
      .replaceAll("-", "+")
      .replaceAll("_", "/")
      .replace(/[^\dA-Za-z+/=]/g, "");
  }
  const digits = string.split("=", 1)[0];
  return Uint8Array.fromBase64(digits.length % 4 === 1 ? digits.slice(0, -1) : digits);
}

/** @type {(string: string) => Uint8Array} */
function fromHex(string) {
  const end = string.search(/[^\da-f]/i);
  return Uint8Array.fromHex(string.slice(0, (end < 0 ? string.length : end) & ~1));
}

/** @typedef {{ name: string, encode: (string: string) => Uint8Array, decode: (bytes: Uint8Array, start: number, end: number) => string }} Codec */
/** @type {Record<string, Codec>} */
const CODECS = { __proto__: null };
for (const [names, encode, decode] of [
  [["utf8", "utf-8"], text.encodeUtf8, text.decodeUtf8],
  [["utf16le", "utf-16le", "ucs2", "ucs-2"], text.encodeUtf16, text.decodeUtf16],
  [["latin1", "binary"], text.encodeLatin1, text.decodeLatin1],
  [
    ["ascii"],
    text.encodeLatin1,
    (bytes, start, end) => text.decodeLatin1(subarray.call(bytes, start, end).map((byte) => byte & 0x7f)),
  ],
  [["hex"], fromHex, (bytes, start, end) => subarray.call(bytes, start, end).toHex()],
  [["base64"], fromBase64, (bytes, start, end) => subarray.call(bytes, start, end).toBase64()],
  [
    ["base64url"],
    fromBase64,
    (bytes, start, end) => subarray.call(bytes, start, end).toBase64({ alphabet: "base64url", omitPadding: true }),
  ],
]) {
  for (const name of names) CODECS[name] = { name: names[0], encode, decode };
}

/** @type {(encoding?: string | null) => Codec} */
shared.codec = function codec(encoding) {
  const found = encoding ? (CODECS[encoding] ?? CODECS[`${encoding}`.toLowerCase()]) : CODECS.utf8;
  if (!found) throw coded(TypeError, "ERR_UNKNOWN_ENCODING", `Unknown encoding: ${encoding}`);
  return found;
};
const { codec } = shared;

/** @type {(value: unknown) => boolean} */
const isBytes = (value) => ArrayBuffer.isView(value) && value[Symbol.toStringTag] === "Uint8Array";
/** @type {(value: any, name: string) => Uint8Array} */
function checked(value, name) {
  if (!isBytes(value)) throw badType(name, "an instance of Buffer or Uint8Array", value);
  return value;
}
/** @type {(value: any) => boolean} */
const isMemory = (value) => /^(Shared)?ArrayBuffer$/.test(value?.[Symbol.toStringTag]);
/** @type {(size: number) => Buffer} */
function allocate(size) {
  if (!(typed(size, "number", "size") >= 0 && size <= MAX_LENGTH))
    throw outOfRange("size", `>= 0 && <= ${MAX_LENGTH}`, size);
  return new Bytes(size);
}

/** @type {(source: Uint8Array, target: Uint8Array, at: number, start: number, end: number) => number} */
function copy(source, target, at, start, end) {
  const count = Math.max(Math.min(end - start, source.length - start, target.length - at), 0);
  if (count > 0) target.set(count === source.length ? source : subarray.call(source, start, start + count), at);
  return count;
}

/** @type {(bytes: Uint8Array, limit: number) => number} The most of some UTF-8 that fits without splitting a character. */
shared.wholeCharacters = (bytes, limit) => {
  while (limit > 0 && limit < bytes.length && (bytes[limit] & 0xc0) === 0x80) limit--;
  return Math.min(limit, bytes.length);
};

/** @type {(buffer: Buffer, value: any, from: any, encoding: string | undefined, isBackward: boolean) => number} */
function search(buffer, value, from, encoding, isBackward) {
  if (typeof from === "string") [from, encoding] = [undefined, from];
  from = Number.isNaN(+from) ? (isBackward ? buffer.length : 0) : Math.trunc(from < 0 ? buffer.length + from : from);
  if (from < 0 && isBackward) return -1;
  from = Math.min(Math.max(from, 0), buffer.length);
  if (typeof value === "number") return (isBackward ? lastIndexOf : indexOf).call(buffer, value & 0xff, from);
  return text.search(
    buffer,
    typeof value === "string" ? codec(encoding).encode(value) : checked(value, "value"),
    from,
    isBackward,
  );
}

Object.assign(Buffer, {
  poolSize: 8192,
  /** @param {any} value @param {string | number} [encodingOrOffset] @param {number} [length] @returns {Buffer} */
  from(value, encodingOrOffset, length) {
    if (typeof value === "string")
      return new Bytes(codec(typeof encodingOrOffset === "string" ? encodingOrOffset : "").encode(value).buffer);
    if (typeof value === "object" && value !== null) {
      if (isMemory(value)) return new Bytes(value, encodingOrOffset, length);
      const primitive = value.valueOf?.();
      if (typeof primitive === "string") return Buffer.from(primitive, encodingOrOffset);
      if (value.length !== undefined || ArrayBuffer.isView(value)) return new Bytes(value);
      if (value.type === "Buffer" && Array.isArray(value.data)) return new Bytes(value.data);
      if (value[Symbol.toPrimitive]) return Buffer.from(value[Symbol.toPrimitive]("string"), encodingOrOffset);
    }
    const error = badType(
      "first",
      "of type string or an instance of Buffer, ArrayBuffer, or Array or an Array-like Object",
      value,
    );
    throw Object.assign(error, { message: error.message.replace('"first"', "first") });
  },
  /** @type {(...bytes: number[]) => Buffer} */
  of: (...bytes) => new Bytes(bytes),
  /** @type {(size: number, value?: any, encoding?: string) => Buffer} */
  alloc: (size, value, encoding) =>
    value && size > 0 ? allocate(size).fill(value, 0, size, encoding) : allocate(size),
  allocUnsafe: allocate,
  allocUnsafeSlow: allocate,
  /** @type {(view: Uint8Array, offset?: number, length?: number) => Buffer} */
  copyBytesFrom: (view, offset = 0, length = Infinity) =>
    new Bytes(subarray.call(view, offset, offset + length).map((item) => item).buffer),
  /** @type {(value: unknown) => boolean} */
  isBuffer: (value) => value instanceof Buffer,
  /** @type {(encoding: unknown) => boolean} */
  isEncoding: (encoding) => typeof encoding === "string" && encoding.toLowerCase() in CODECS,
  /** @param {any} value @param {string} [encoding] @returns {number} */
  byteLength(value, encoding) {
    if (ArrayBuffer.isView(value) || isMemory(value)) return value.byteLength;
    if (typeof value !== "string")
      throw badType("string", "of type string or an instance of Buffer or ArrayBuffer", value);
    return !Buffer.isEncoding(encoding) || codec(encoding).name === "utf8"
      ? text.utf8Length(value)
      : codec(encoding).encode(value).length;
  },
  /** @type {(left: Uint8Array, right: Uint8Array) => number} */
  compare: (left, right) => text.compareBytes(checked(left, "buf1"), checked(right, "buf2")),
  /** @param {Uint8Array[]} parts @param {number} [length] @returns {Buffer} */
  concat(parts, length) {
    if (!Array.isArray(parts)) throw badType("list", "an instance of Array", parts);
    const total = parts.reduce(
      (sum, part, index) => sum + (isBytes(part) ? part : checked(part, `list[${index}]`)).length,
      0,
    );
    const whole = allocate(length ?? total);
    parts.reduce((at, part) => at + copy(part, whole, at, 0, part.length), 0);
    return whole;
  },
});

const methods = Object.assign(Buffer.prototype, {
  /** @param {string} [encoding] @param {number} [start] @param {number} [end] @returns {string} */
  toString(encoding, start, end) {
    return codec(encoding).decode(
      this,
      start > 0 ? Math.trunc(start) : 0,
      end === undefined || end > this.length ? this.length : end > 0 ? Math.trunc(end) : 0,
    );
  },
  /** @returns {{ type: "Buffer", data: number[] }} */
  toJSON() {
    return { type: "Buffer", data: [...this] };
  },
  /** @param {Uint8Array} other @returns {boolean} */
  equals(other) {
    return checked(other, "otherBuffer").length === this.length && text.compareBytes(this, other) === 0;
  },
  /** @param {Uint8Array} target @param {...number} bounds Those of the target, then its own. @returns {number} */
  compare(target, ...bounds) {
    return text.compareBytes(
      subarray.call(this, bounds[2], bounds[3]),
      checked(target, "target").subarray(bounds[0], bounds[1]),
    );
  },
  /** @param {number} [start] @param {number} [end] @returns {Buffer} */
  slice(start, end) {
    return subarray.call(this, start, end);
  },
  /** @param {Uint8Array} target @param {number} [at] @param {number} [start] @param {number} [end] @returns {number} */
  copy(target, at, start, end = this.length) {
    const whole = (value, name) => integer(Math.trunc(value) || 0, name);
    return copy(
      this,
      checked(target, "target"),
      whole(at, "targetStart"),
      whole(start, "sourceStart"),
      whole(Math.min(end, this.length), "sourceEnd"),
    );
  },
  /** @param {string} string @param {...any} rest Any of offset, length and encoding. @returns {number} */
  write(string, ...rest) {
    const { name, encode } = codec(rest.find((value) => typeof value === "string"));
    const [offset = 0, length = this.length] = rest.map((value) => (typeof value === "string" ? undefined : value));
    const [bytes, room] = [
      encode(typed(string, "string", "string")),
      Math.min(length, this.length - integer(offset, "offset", 0, this.length)),
    ];
    return copy(
      bytes,
      this,
      offset,
      0,
      name === "utf8" ? shared.wholeCharacters(bytes, room) : name === "utf16le" ? room & ~1 : room,
    );
  },
  /** @param {any} value @param {...any} rest Any of offset, end and encoding. @returns {Buffer} */
  fill(value, ...rest) {
    const [start = 0, end = this.length] = rest.map((item) => (typeof item === "string" ? undefined : item));
    const pattern =
      typeof value === "string" ? codec(rest.find((item) => typeof item === "string")).encode(value) : value;
    const part = subarray.call(this, integer(start, "offset"), integer(end, "end", 0, this.length));
    if (!isBytes(pattern) || pattern.length === 0) fill.call(part, isBytes(pattern) ? 0 : value);
    else
      for (let done = copy(pattern, part, 0, 0, pattern.length); done < part.length; done *= 2)
        part.copyWithin(done, 0, done);
    return this;
  },
  /** @param {any} value @param {number} [from] @param {string} [encoding] @returns {number} */
  indexOf(value, from, encoding) {
    return search(this, value, from, encoding, false);
  },
  /** @param {any} value @param {number} [from] @param {string} [encoding] @returns {number} */
  lastIndexOf(value, from, encoding) {
    return search(this, value, from, encoding, true);
  },
  /** @param {any} value @param {number} [from] @param {string} [encoding] @returns {boolean} */
  includes(value, from, encoding) {
    return search(this, value, from, encoding, false) >= 0;
  },
  /** @returns {string} */
  inspect() {
    const shown = subarray.call(this, 0, exported.INSPECT_MAX_BYTES);
    const hidden = this.length - shown.length;
    return `<Buffer ${shown.toHex().replace(/..(?!$)/g, "$& ")}${hidden > 0 ? ` ... ${hidden} more byte${hidden > 1 ? "s" : ""}` : ""}>`;
  },
});
methods.toLocaleString = methods.toString;
methods[Symbol.for("nodejs.util.inspect.custom")] = methods.inspect;

for (const name of ["ascii", "base64", "base64url", "hex", "latin1", "ucs2", "utf8"]) {
  methods[`${name}Slice`] = function (start, end) {
    return methods.toString.call(this, name, start, end);
  };
  methods[`${name}Write`] = function (string, offset, length) {
    return methods.write.call(this, string, offset, length, name);
  };
}

for (const size of [2, 4, 8]) {
  methods[`swap${size * 8}`] = function () {
    if (this.length % size !== 0)
      throw coded(RangeError, "ERR_INVALID_BUFFER_SIZE", `Buffer size must be a multiple of ${size * 8}-bits`);
    for (let at = 0; at < this.length; at += size) {
      for (let low = at, high = at + size - 1; low < high; low++, high--)
        [this[low], this[high]] = [this[high], this[low]];
    }
    return this;
  };
}

/** @type {(buffer: Buffer, offset: number, size: number) => void} */
function checkPlace(buffer, offset, size) {
  if (offset >>> 0 === offset && offset + size <= buffer.length) return;
  if (buffer.length < size)
    throw coded(RangeError, "ERR_BUFFER_OUT_OF_BOUNDS", "Attempt to access memory outside buffer bounds");
  if (Number.isInteger(offset)) throw outOfRange("offset", `>= 0 and <= ${buffer.length - size}`, offset);
  integer(offset, "offset");
}

/** @type {(name: string, read: Function, write: Function) => void} */
function defineNumber(name, read, write) {
  for (const spelling of [name, name.replace("UI", "Ui")])
    [methods[`read${spelling}`], methods[`write${spelling}`]] = [read, write];
}

/** @type {(name: string, fixedSize: number, isSigned: boolean, isLittleEndian: boolean) => void} A size of 0 is given at each call. */
function defineInteger(name, fixedSize, isSigned, isLittleEndian) {
  const fixedRange = 256 ** fixedSize;
  function read(offset = 0, given) {
    const size = fixedSize || integer(given, "byteLength", 1, 6);
    const range = fixedSize ? fixedRange : 256 ** size;
    checkPlace(this, offset, size);
    let value = 0;
    for (let i = 0; i < size; i++) value = value * 256 + this[offset + (isLittleEndian ? size - 1 - i : i)];
    return isSigned && value * 2 >= range ? value - range : value;
  }
  function write(number, offset = 0, given) {
    const size = fixedSize || integer(given, "byteLength", 1, 6);
    const range = fixedSize ? fixedRange : 256 ** size;
    const least = isSigned ? -range / 2 : 0;
    if (number < least || number >= least + range)
      throw outOfRange("value", `>= ${least} and <= ${least + range - 1}`, number);
    checkPlace(this, offset, size);
    for (let i = 0, rest = Math.trunc(number); i < size; i++, rest = Math.floor(rest / 256))
      this[offset + (isLittleEndian ? i : size - 1 - i)] = rest;
    return offset + size;
  }
  defineNumber(name, read, write);
}

const scratch = new Uint8Array(8);
const view = new DataView(scratch.buffer);

/** @type {(name: string, type: string, size: number, isLittleEndian: boolean) => void} */
function defineWide(name, type, size, isLittleEndian) {
  const [get, set] = [view[`get${type}`], view[`set${type}`]];
  function read(offset = 0) {
    checkPlace(this, offset, size);
    for (let i = 0; i < size; i++) scratch[i] = this[offset + i];
    return get.call(view, 0, isLittleEndian);
  }
  function write(value, offset = 0) {
    checkPlace(this, offset, size);
    set.call(view, 0, value, isLittleEndian);
    if (typeof value === "bigint" && get.call(view, 0, isLittleEndian) !== value)
      throw outOfRange("value", `a ${type}`, value);
    for (let i = 0; i < size; i++) this[offset + i] = scratch[i];
    return offset + size;
  }
  defineNumber(name, read, write);
}

for (const kind of ["Int", "UInt"]) defineInteger(`${kind}8`, 1, kind === "Int", true);
for (const order of ["LE", "BE"]) {
  for (const kind of ["Int", "UInt"])
    for (const size of [0, 2, 4])
      defineInteger(`${kind}${size * 8 || ""}${order}`, size, kind === "Int", order === "LE");
  for (const [name, type, size] of [
    ["BigInt64", "BigInt64", 8],
    ["BigUInt64", "BigUint64", 8],
    ["Float", "Float32", 4],
    ["Double", "Float64", 8],
  ]) {
    defineWide(name + order, type, size, order === "LE");
  }
}

/** @type {(data: unknown) => string} */
function btoa(data) {
  if (/[^\0-\xff]/.test(data)) throw new DOMException("Invalid character", "InvalidCharacterError");
  return text.encodeLatin1(data).toBase64();
}

/** @type {(data: unknown) => string} */
function atob(data) {
  try {
    return text.decodeLatin1(Uint8Array.fromBase64(`${data}`));
  } catch {
    throw new DOMException("The string to be decoded is not correctly encoded.", "InvalidCharacterError");
  }
}

const exported = {
  Buffer,
  atob,
  btoa,
  isUtf8: text.isUtf8,
  isAscii: text.isAscii,
  /** @type {(source: Uint8Array, from: string, to: string) => Buffer} */
  transcode: (source, from, to) => Buffer.from(methods.toString.call(source, from), to),
  kMaxLength: MAX_LENGTH,
  kStringMaxLength: MAX_STRING_LENGTH,
  constants: { MAX_LENGTH, MAX_STRING_LENGTH },
  INSPECT_MAX_BYTES: 50,
};
return lazily(exported, { Blob: () => builtin("internal/blob").Blob, File: () => builtin("internal/blob").File });
