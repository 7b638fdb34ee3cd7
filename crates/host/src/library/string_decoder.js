// Decoding bytes that come in pieces, without splitting a character.
"use strict";
const { Buffer } = builtin("buffer");
const { badType } = builtin("internal/errors");

const PENDING = Symbol("pending");

/** @type {Record<string, (bytes: Buffer) => number>} How many bytes at the end must wait for more. */
const UNFINISHED = {
  utf8(bytes) {
    for (let back = 1; back <= 3 && back <= bytes.length; back++) {
      const leadingOnes = Math.clz32(~(bytes[bytes.length - back] << 24));
      if (leadingOnes !== 1) return leadingOnes > back && leadingOnes <= 4 ? back : 0;
    }
    return 0;
  },
  utf16le: (bytes) => (bytes.length % 2) + ((bytes[(bytes.length & ~1) - 1] & 0xfc) === 0xd8 ? 2 : 0),
  base64: (bytes) => bytes.length % 3,
  base64url: (bytes) => bytes.length % 3,
};

/** @constructor @param {string} [encoding] */
function StringDecoder(encoding) {
  this.encoding = shared.codec(encoding).name;
  this[PENDING] = Buffer.alloc(0);
}

/** @param {string | ArrayBufferView} chunk @returns {string} */
StringDecoder.prototype.write = function (chunk) {
  if (typeof chunk === "string") return chunk;
  if (!ArrayBuffer.isView(chunk)) throw badType("buf", "an instance of Buffer, TypedArray, or DataView", chunk);
  let bytes = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.byteLength);
  if (this[PENDING].length > 0) bytes = Buffer.concat([this[PENDING], bytes]);
  const end = bytes.length - (UNFINISHED[this.encoding]?.(bytes) ?? 0);
  this[PENDING] = Buffer.from(bytes.subarray(end));
  return bytes.toString(this.encoding, 0, end);
};

/** @param {string | ArrayBufferView} [chunk] @returns {string} */
StringDecoder.prototype.end = function (chunk = "") {
  const string = this.write(chunk) + this[PENDING].toString(this.encoding);
  this[PENDING] = Buffer.alloc(0);
  return string;
};

Object.defineProperty(StringDecoder.prototype, "lastNeed", {
  get() {
    return this.encoding === "utf8" && this[PENDING].length > 0
      ? Math.clz32(~(this[PENDING][0] << 24)) - this[PENDING].length
      : this[PENDING].length;
  },
});
return { StringDecoder };
