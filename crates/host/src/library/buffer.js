// Buffer: a Uint8Array that knows encodings.
"use strict";
const text = natives("encoding");

function fromBase64(string) {
  const digits = string.split("=", 1)[0].replaceAll("-", "+").replaceAll("_", "/").replace(/[^\dA-Za-z+/]/g, "");
  return Uint8Array.fromBase64(digits.length % 4 === 1 ? digits.slice(0, -1) : digits);
}

const utf8 = { encode: text.encodeUtf8, decode: text.decodeUtf8 };
const utf16le = { encode: text.encodeUtf16, decode: text.decodeUtf16 };
const latin1 = { encode: text.encodeLatin1, decode: text.decodeLatin1 };
const CODECS = {
  __proto__: null,
  utf8,
  utf16le,
  ucs2: utf16le,
  latin1,
  binary: latin1,
  ascii: { encode: text.encodeLatin1, decode: (bytes) => text.decodeLatin1(bytes.map((byte) => byte & 0x7f)) },
  hex: { encode: (string) => Uint8Array.fromHex(/^(?:[\da-f]{2})*/i.exec(string)[0]), decode: (bytes) => bytes.toHex() },
  base64: { encode: fromBase64, decode: (bytes) => bytes.toBase64() },
  base64url: { encode: fromBase64, decode: (bytes) => bytes.toBase64({ alphabet: "base64url", omitPadding: true }) },
};

const findCodec = (encoding) => CODECS[`${encoding}`.toLowerCase().replace("-", "")];

function codec(encoding) {
  const found = encoding ? findCodec(encoding) : utf8;
  if (!found) throw Object.assign(new TypeError(`Unknown encoding: ${encoding}`), { code: "ERR_UNKNOWN_ENCODING" });
  return found;
}

const bytesOf = (value, encoding) => (typeof value === "string" ? codec(encoding).encode(value) : value);

class Buffer extends Uint8Array {
  static from(value, encodingOrOffset, length) {
    if (typeof value === "string") return new Buffer(bytesOf(value, encodingOrOffset).buffer);
    if (typeof value !== "object" || value === null) {
      throw new TypeError("The first argument must be a string, an ArrayBuffer, an array or an array-like object");
    }
    return new Buffer(value.type === "Buffer" ? value.data : value, encodingOrOffset, length);
  }

  static alloc(size, fill, encoding) {
    return fill === undefined ? new Buffer(size) : new Buffer(size).fill(fill, 0, size, encoding);
  }

  static allocUnsafe(size) {
    return new Buffer(size);
  }

  static isBuffer(value) {
    return value instanceof Buffer;
  }

  static isEncoding(encoding) {
    return findCodec(encoding) !== undefined;
  }

  static byteLength(value, encoding) {
    return bytesOf(value, encoding).byteLength;
  }

  static compare(left, right) {
    return text.compareBytes(left, right);
  }

  static concat(parts, length = parts.reduce((sum, part) => sum + part.length, 0)) {
    const whole = new Buffer(length);
    parts.reduce((at, part) => at + Buffer.prototype.copy.call(part, whole, at), 0);
    return whole;
  }

  toString(encoding, start, end) {
    return codec(encoding).decode(start || end !== undefined ? this.subarray(Math.max(start | 0, 0), end) : this);
  }

  toJSON() {
    return { type: "Buffer", data: [...this] };
  }

  equals(other) {
    return text.compareBytes(this, other) === 0;
  }

  compare(other) {
    return text.compareBytes(this, other);
  }

  slice(start, end) {
    return this.subarray(start, end);
  }

  copy(target, targetStart = 0, start = 0, end = this.length) {
    const part = this.subarray(start, Math.min(end, start + Math.max(target.length - targetStart, 0)));
    if (part.length > 0) target.set(part, targetStart);
    return part.length;
  }

  write(string, ...rest) {
    const bytes = bytesOf(string, typeof rest.at(-1) === "string" ? rest.pop() : undefined);
    return Buffer.prototype.copy.call(bytes, this, rest[0], 0, rest[1]);
  }

  fill(value, ...rest) {
    const pattern = bytesOf(value, typeof rest.at(-1) === "string" ? rest.pop() : undefined);
    if (!(pattern instanceof Uint8Array)) return super.fill(value, rest[0], rest[1]);
    const part = this.subarray(rest[0], rest[1]);
    for (let i = 0; i < part.length; i++) part[i] = pattern[i % pattern.length];
    return this;
  }

  indexOf(value, start = 0, encoding) {
    if (typeof value === "number") return super.indexOf(value & 0xff, start);
    if (typeof start === "string") return this.indexOf(value, 0, start);
    return text.decodeLatin1(this).indexOf(text.decodeLatin1(bytesOf(value, encoding)), start < 0 ? this.length + start : start);
  }

  includes(value, start, encoding) {
    return this.indexOf(value, start, encoding) >= 0;
  }

  [Symbol.for("nodejs.util.inspect.custom")]() {
    const shown = this.subarray(0, 50).toHex().replace(/..(?!$)/g, "$& ");
    const hidden = this.length - 50;
    return `<Buffer ${shown}${hidden > 0 ? ` ... ${hidden} more byte${hidden > 1 ? "s" : ""}` : ""}>`;
  }
}

const viewOf = (buffer) => new DataView(buffer.buffer, buffer.byteOffset, buffer.length);

function defineNumber(name, type, size, isLittleEndian) {
  const [get, set] = [`get${type}`, `set${type}`];
  Buffer.prototype[`read${name}`] = function (offset = 0) {
    return viewOf(this)[get](offset, isLittleEndian);
  };
  Buffer.prototype[`write${name}`] = function (value, offset = 0) {
    viewOf(this)[set](offset, value, isLittleEndian);
    return offset + size;
  };
}

defineNumber("Int8", "Int8", 1);
defineNumber("UInt8", "Uint8", 1);
for (const [name, type, size] of [
  ["Int16", "Int16", 2],
  ["UInt16", "Uint16", 2],
  ["Int32", "Int32", 4],
  ["UInt32", "Uint32", 4],
  ["BigInt64", "BigInt64", 8],
  ["BigUInt64", "BigUint64", 8],
  ["Float", "Float32", 4],
  ["Double", "Float64", 8],
]) {
  defineNumber(`${name}LE`, type, size, true);
  defineNumber(`${name}BE`, type, size, false);
}
return { Buffer };
