// Reading a whole stream.
"use strict";
const { Buffer, Blob } = builtin("buffer");

/** @type {(stream: AsyncIterable<unknown>) => Promise<Blob>} */
const blob = async (stream) => new Blob(await Array.fromAsync(stream));

/** @type {Record<string, (stream: AsyncIterable<unknown>) => Promise<unknown>>} */
return {
  blob,
  arrayBuffer: async (stream) => (await blob(stream)).arrayBuffer(),
  bytes: async (stream) => (await blob(stream)).bytes(),
  buffer: async (stream) => Buffer.from(await (await blob(stream)).arrayBuffer()),
  text: async (stream) => (await blob(stream)).text(),
  json: async (stream) => JSON.parse(await (await blob(stream)).text()),
};
