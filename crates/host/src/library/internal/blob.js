// Bytes that do not change: https://w3c.github.io/FileAPI/
"use strict";
const { Buffer } = builtin("buffer");

class Blob {
  #bytes;
  #type;

  /** @param {Iterable<unknown>} [parts] @param {{ type?: string }} [options] */
  constructor(parts = [], options) {
    const bytesOf = (part) =>
      part instanceof Blob
        ? part.#bytes
        : ArrayBuffer.isView(part)
          ? Buffer.from(part.buffer, part.byteOffset, part.byteLength)
          : Buffer.from(part instanceof ArrayBuffer ? part : `${part}`);
    this.#bytes = Buffer.concat(Array.from(parts, bytesOf));
    this.#type = `${options?.type ?? ""}`.toLowerCase();
  }

  /** @returns {number} */
  get size() {
    return this.#bytes.length;
  }
  /** @returns {string} */
  get type() {
    return this.#type;
  }
  /** @returns {string} */
  get [Symbol.toStringTag]() {
    return this instanceof File ? "File" : "Blob";
  }
  /** @param {number} [start] @param {number} [end] @param {string} [type] @returns {Blob} */
  slice(start, end, type) {
    return new Blob([this.#bytes.subarray(start, end)], { type });
  }
  /** @returns {Promise<Uint8Array>} */
  async bytes() {
    return new Uint8Array(this.#bytes);
  }
  /** @returns {Promise<ArrayBuffer>} */
  async arrayBuffer() {
    return new Uint8Array(this.#bytes).buffer;
  }
  /** @returns {Promise<string>} */
  async text() {
    return this.#bytes.toString();
  }
}

class File extends Blob {
  /** @param {Iterable<unknown>} parts @param {string} name @param {{ type?: string, lastModified?: number }} [options] */
  constructor(parts, name, options) {
    super(parts, options);
    this.name = `${name}`;
    this.lastModified = +(options?.lastModified ?? Date.now());
  }
}
return { Blob, File };
