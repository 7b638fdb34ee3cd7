// The methods of a readable stream that are named after those of an array.
"use strict";
const { Readable } = builtin("internal/stream/readable");
const { addAbortSignal } = builtin("internal/stream/lifetime");

/** @typedef {{ signal?: AbortSignal, concurrency?: number }} Options */

/** @type {(stream: Readable, work: Function, options?: Options) => AsyncGenerator<[unknown, unknown]>} Each chunk with its result, in order. */
async function* results(stream, work, { signal, concurrency = 1 } = {}) {
  const running = [];
  for await (const chunk of signal ? addAbortSignal(signal, stream) : stream) {
    running.push(Promise.try(work, chunk, { signal }).then((result) => [chunk, result]));
    // Its failure is thrown when its turn comes.
    running.at(-1).catch(() => {});
    if (running.length >= concurrency) yield running.shift();
  }
  yield* running;
}

/** @type {(generator: (...values: any[]) => AsyncGenerator<unknown>) => (...values: any[]) => Readable} */
const streaming =
  (generator) =>
  (...values) =>
    Readable.from(generator(...values));

/** @type {(stream: Readable, test: Function, options?: Options) => Promise<unknown[] | undefined>} */
async function first(stream, test, options) {
  for await (const found of results(stream, test, options)) if (found[1]) return found;
}

/** @type {Record<string, (stream: Readable, ...values: any[]) => unknown>} */
return {
  map: streaming(async function* (...values) {
    for await (const [, result] of results(...values)) yield result;
  }),
  filter: streaming(async function* (...values) {
    for await (const [chunk, result] of results(...values)) if (result) yield chunk;
  }),
  flatMap: streaming(async function* (...values) {
    for await (const [, result] of results(...values)) yield* result;
  }),
  drop: streaming(async function* (stream, count) {
    for await (const chunk of stream) if (count-- <= 0) yield chunk;
  }),
  take: streaming(async function* (stream, count) {
    if (count <= 0) return;
    for await (const chunk of stream) {
      yield chunk;
      if (--count <= 0) return;
    }
  }),
  forEach: async (stream, work, options) =>
    void (await first(stream, async (...values) => void (await work(...values)), options)),
  toArray: (stream, options) =>
    Array.fromAsync(
      results(stream, () => {}, options),
      ([chunk]) => chunk,
    ),
  some: async (...values) => (await first(...values)) !== undefined,
  every: async (stream, test, options) =>
    !(await first(stream, async (...values) => !(await test(...values)), options)),
  find: async (...values) => (await first(...values))?.[0],
  async reduce(stream, combine, ...start) {
    let total = start.slice(0, 1);
    for await (const chunk of stream)
      total = [total.length > 0 ? await combine(total[0], chunk, start[1] ?? {}) : chunk];
    if (total.length === 0)
      throw builtin("internal/errors").coded(
        TypeError,
        "ERR_MISSING_ARGS",
        "Reduce of an empty stream requires an initial value",
      );
    return total[0];
  },
  compose: (...stages) => builtin("internal/stream/pipeline").compose(...stages.slice(0, 2)),
};
