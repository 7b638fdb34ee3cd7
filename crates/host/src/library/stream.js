// Streams.
"use strict";
const { Stream, defaults, finished, addAbortSignal } = builtin("internal/stream/lifetime");
const { Readable } = builtin("internal/stream/readable");
const { Writable } = builtin("internal/stream/writable");
const { Duplex, Transform, PassThrough } = builtin("internal/stream/duplex");

/** @type {(name: string) => Function} */
const joining =
  (name) =>
  (...values) =>
    builtin("internal/stream/pipeline")[name](...values);

const promises = {
  pipeline: joining("pipelinePromise"),
  /** @type {(stream: Stream, options?: object) => Promise<void>} */
  finished: (stream, options) =>
    new Promise((resolve, reject) => {
      const stop = finished(
        stream,
        options ?? {},
        (error) => (options?.cleanup && stop(), error ? reject(error) : resolve()),
      );
    }),
};

Object.assign(Stream, {
  Stream,
  Readable,
  Writable,
  Duplex,
  Transform,
  PassThrough,
  finished,
  addAbortSignal,
  promises,
  pipeline: joining("pipeline"),
  compose: joining("compose"),
  /** @type {(stream: any) => boolean | null} */
  isReadable: (stream) => stream?.readable ?? null,
  /** @type {(stream: any) => boolean | null} */
  isWritable: (stream) => stream?.writable ?? null,
  /** @type {(stream: any) => boolean | null} */
  isDestroyed: (stream) => stream?.destroyed ?? null,
  /** @type {(stream: any) => boolean} */
  isErrored: (stream) => !!stream?.errored,
  /** @type {(stream: any) => boolean} */
  isDisturbed: (stream) => !!(stream?.readableDidRead || stream?.readableAborted),
  /** @type {(objectMode?: boolean) => number} */
  getDefaultHighWaterMark: (objectMode) => (objectMode ? defaults.objects : defaults.bytes),
  /** @type {(objectMode: boolean, value: number) => void} */
  setDefaultHighWaterMark: (objectMode, value) => void (defaults[objectMode ? "objects" : "bytes"] = value),
  /** @param {object} [options] @returns {Duplex[]} */
  duplexPair(options) {
    const ways = [new PassThrough(options), new PassThrough(options)];
    return ways.map((writable, index) => Duplex.from({ writable, readable: ways[1 - index] }));
  },
});
for (const name in promises) Stream[name][Symbol.for("nodejs.util.promisify.custom")] = promises[name];
return Stream;
