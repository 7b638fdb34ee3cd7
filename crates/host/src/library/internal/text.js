// TextEncoder and TextDecoder, for UTF-8: https://encoding.spec.whatwg.org/
"use strict";
const { encodeUtf8, decodeUtf8, isUtf8 } = natives("encoding");

/** Where a last character starts whose bytes have not all come; otherwise the length. */
function completeLength(bytes) {
  for (let back = 1; back <= 3 && back <= bytes.length; back++) {
    const leadingOnes = Math.clz32(~(bytes[bytes.length - back] << 24));
    if (leadingOnes !== 1) return leadingOnes > back ? bytes.length - back : bytes.length;
  }
  return bytes.length;
}

class TextEncoder {
  get encoding() {
    return "utf-8";
  }

  encode(string = "") {
    return encodeUtf8(string);
  }

  encodeInto(string, target) {
    const whole = encodeUtf8(string).subarray(0, target.length);
    const bytes = whole.subarray(0, completeLength(whole));
    target.set(bytes);
    return { read: decodeUtf8(bytes).length, written: bytes.length };
  }
}

class TextDecoder {
  #pending = [];
  #isAtStart = true;

  constructor(label = "utf-8", { fatal = false, ignoreBOM = false } = {}) {
    if (!/^\s*(unicode-1-1-)?utf-?8\s*$/i.test(label)) throw new RangeError(`The "${label}" encoding is not supported`);
    Object.assign(this, { encoding: "utf-8", fatal, ignoreBOM });
  }

  decode(input = new ArrayBuffer(0), { stream = false } = {}) {
    let bytes = ArrayBuffer.isView(input) ? new Uint8Array(input.buffer, input.byteOffset, input.byteLength) : new Uint8Array(input);
    if (this.#pending.length > 0) bytes = builtin("buffer").Buffer.concat([this.#pending, bytes]);
    const complete = bytes.subarray(0, stream ? completeLength(bytes) : bytes.length);
    const skipsMark = this.#isAtStart && !this.ignoreBOM;
    this.#pending = bytes.slice(complete.length);
    this.#isAtStart = !stream || (this.#isAtStart && complete.length === 0);
    if (this.fatal && !isUtf8(complete)) throw new TypeError("The encoded data was not valid for encoding utf-8");
    const string = decodeUtf8(complete);
    return skipsMark && string[0] === "\uFEFF" ? string.slice(1) : string;
  }
}
return { TextEncoder, TextDecoder };
