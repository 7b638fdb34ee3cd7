// Joining streams, iterables and generator functions end to end.
"use strict";
const { finished } = builtin("internal/stream/lifetime");
const { Readable } = builtin("internal/stream/readable");
const { Duplex, PassThrough } = builtin("internal/stream/duplex");
const { coded, typed, whenAborted } = builtin("internal/errors");
const { nextTick } = natives("loop");

/** @type {(value: any) => boolean} */
const isStream = (value) => typeof value?.on === "function";

/** @type {(stages: any[], options: { signal?: AbortSignal, end?: boolean } | undefined, callback: Function) => any} */
function connect(stages, options, callback) {
  if (stages.length < 2) throw coded(TypeError, "ERR_MISSING_ARGS", 'The "streams" argument must be specified');
  const [streams, controller] = [[], new (builtin("internal/event_target").AbortController)()];
  let [unfinished, isDone] = [0, false];
  let previous, result, cancel;
  const settle = (error) => {
    if (isDone || (!error && --unfinished > 0)) return;
    isDone = true;
    cancel?.();
    if (error) controller.abort();
    if (error) for (const stream of streams) stream.destroy?.(error);
    nextTick(() => nextTick(callback, error ?? undefined, result));
  };
  stages.forEach((stage, index) => {
    const isLast = index === stages.length - 1;
    const made = typeof stage !== "function" ? stage : index === 0 ? stage(controller) : stage(previous, controller);
    unfinished++;
    if (isLast && typeof stage === "function" && made?.then)
      return void made.then((value) => ((result = value), settle()), settle);
    const [stream, isFed] = [isStream(made) ? made : Readable.from(made), index > 0 && typeof stage !== "function"];
    const end = !isLast || (options?.end !== false && !stream._isStdio);
    streams.push(stream);
    if (end) finished(stream, { readable: !isLast || !isFed, writable: isFed }, settle);
    else (stream.on("error", settle), unfinished--);
    if (isFed) previous.pipe(stream, { end });
    else if (isLast) stream.resume();
    previous = stream;
  });
  cancel = whenAborted(options?.signal, settle);
  return previous;
}

/** @type {(...values: any[]) => any} */
function pipeline(...values) {
  const callback = typed(values.pop(), "function", "streams[stream.length - 1]");
  return connect(values.length === 1 && Array.isArray(values[0]) ? values[0] : values, undefined, callback);
}

/** @type {(...values: any[]) => Promise<unknown>} */
const pipelinePromise = (...values) =>
  new Promise((resolve, reject) => {
    const last = values.at(-1);
    const options =
      typeof last === "object" && !isStream(last) && !last?.[Symbol.asyncIterator] && !last?.[Symbol.iterator]
        ? values.pop()
        : undefined;
    connect(values.length === 1 && Array.isArray(values[0]) ? values[0] : values, options, (error, value) =>
      error ? reject(error) : resolve(value),
    );
  });

/** @type {(writable: any, readable: any) => Duplex} A stream that writes to the one and reads from the other. */
function pair(writable, readable) {
  const duplex = new Duplex({
    writable: !!writable,
    readable: !!readable,
    writableObjectMode: writable?.writableObjectMode,
    readableObjectMode: readable?.readableObjectMode,
    write: (chunk, encoding, callback) => writable.write(chunk, encoding, callback),
    final: (callback) => writable.end(callback),
    read: () => readable.resume(),
    destroy: (error, callback) => (writable?.destroy(error), readable?.destroy(error), callback(error)),
  });
  readable?.on("data", (chunk) => duplex.push(chunk) || readable.pause()).on("end", () => duplex.push(null));
  for (const side of [writable, readable]) side?.on("error", (error) => duplex.destroy(error));
  return duplex;
}

/** @type {(source: any) => Duplex} */
function duplexOf(source) {
  if (isStream(source))
    return source.readable && source.writable
      ? source
      : pair(source.writable ? source : undefined, source.readable ? source : undefined);
  if (source?.readable || source?.writable) return pair(source.writable, source.readable);
  if (typeof source !== "function") return pair(undefined, Readable.from(source?.then ? [source] : source));
  const input = new PassThrough({ objectMode: true });
  const output = source(input, {});
  if (!output?.then) return pair(input, Readable.from(output));
  const duplex = pair(input);
  duplex._final = (callback) => (input.end(), output.then(() => callback(), callback));
  output.catch((error) => duplex.destroy(error));
  return duplex;
}

/** @type {(...stages: any[]) => Duplex} */
function compose(...stages) {
  const streams = stages.map((stage) => (isStream(stage) ? stage : duplexOf(stage)));
  const duplex = pair(
    streams[0].writable ? streams[0] : undefined,
    streams.at(-1).readable ? streams.at(-1) : undefined,
  );
  if (streams.length > 1) connect(streams, undefined, (error) => error && duplex.destroy(error));
  return duplex;
}
return { pipeline, pipelinePromise, duplexOf, compose };
