// TextEncoder and TextDecoder: https://encoding.spec.whatwg.org/
"use strict";
const { encodeUtf8, decodeUtf8, encodingName, decoder } = natives("encoding");

class TextEncoder {
  /** @returns {string} */
  get encoding() {
    return "utf-8";
  }
  /** @param {string} [string] @returns {Uint8Array} */
  encode(string = "") {
    return encodeUtf8(string);
  }

  /** @param {string} string @param {Uint8Array} target @returns {{ read: number, written: number }} */
  encodeInto(string, target) {
    builtin("buffer");
    const whole = encodeUtf8(string);
    const bytes = whole.subarray(0, shared.wholeCharacters(whole, target.length));
    target.set(bytes);
    return { read: bytes.length === whole.length ? string.length : decodeUtf8(bytes).length, written: bytes.length };
  }
}

class TextDecoder {
  /** The decoder of a stream that has not ended. */
  #step;

  /** @param {string} [label] @param {{ fatal?: boolean, ignoreBOM?: boolean }} [options] */
  constructor(label = "utf-8", options) {
    const encoding = encodingName(label);
    if (!encoding)
      throw builtin("internal/errors").coded(
        RangeError,
        "ERR_ENCODING_NOT_SUPPORTED",
        `The "${label}" encoding is not supported`,
      );
    Object.assign(this, { encoding, fatal: !!options?.fatal, ignoreBOM: !!options?.ignoreBOM });
  }

  /** @param {BufferSource} [input] @param {{ stream?: boolean }} [options] @returns {string} */
  decode(input = new Uint8Array(0), options) {
    const step = this.#step ?? decoder(this.encoding, this.ignoreBOM);
    const string = step(input, !options?.stream, this.fatal);
    this.#step = options?.stream && string !== undefined ? step : undefined;
    if (string !== undefined) return string;
    throw builtin("internal/errors").coded(
      TypeError,
      "ERR_ENCODING_INVALID_ENCODED_DATA",
      `The encoded data was not valid for encoding ${this.encoding}`,
    );
  }
}
return { TextEncoder, TextDecoder };
