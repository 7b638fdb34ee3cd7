// The file system, with callbacks and synchronously.
"use strict";
const { operations, runNow, runLater, pathOf } = builtin("internal/fs/operations");
const { constants, Stats, Dirent, Dir } = builtin("internal/fs/entries");
const { typed, lazily } = builtin("internal/errors");
const { exists } = natives("files");

const PROMISIFIED = Symbol.for("nodejs.util.promisify.custom");
/** The callbacks of these are also given the data. */
const TRANSFERS = {
  read: ["bytesRead", "buffer"],
  write: ["bytesWritten", "buffer"],
  readv: ["bytesRead", "buffers"],
  writev: ["bytesWritten", "buffers"],
};

/** @type {(value: string, method: Function) => Function} */
const named = (value, method) => Object.defineProperty(method, "name", { value });

const fs = { constants, Stats, Dirent, Dir };

for (const name in operations) {
  const plan = operations[name];
  fs[`${name}Sync`] = named(`${name}Sync`, (...values) => runNow(plan(...values)));
  /** @type {(...values: any[]) => void} */
  fs[name] = (...values) => {
    while (values.length > 1 && values.at(-1) === undefined) values.pop();
    const callback = name === "close" && values.length < 2 ? () => {} : typed(values.pop(), "function", "cb");
    if (name === "read" && !ArrayBuffer.isView(values[1]))
      values.splice(1, 0, values[1]?.buffer ?? builtin("buffer").Buffer.alloc(16384));
    let work;
    try {
      work = plan(...values);
    } catch (error) {
      if (error.name !== "AbortError") throw error;
      return builtin("process").nextTick(callback, error);
    }
    runLater(work, (error, result) =>
      error
        ? callback(error)
        : name in TRANSFERS
          ? callback(null, result, values[1])
          : result === undefined
            ? callback(null)
            : callback(null, result),
    );
  };
  named(name, fs[name]);
  if (name in TRANSFERS) {
    const [count, data] = TRANSFERS[name];
    fs[name][PROMISIFIED] = (...values) =>
      new Promise((resolve, reject) =>
        fs[name](...values, (error, size, bytes) =>
          error ? reject(error) : resolve({ [count]: size, [data]: bytes }),
        ),
      );
  }
}
for (const method of [fs.realpath, fs.realpathSync]) method.native = method.bind();

/** @type {(path: unknown) => boolean} */
fs.existsSync = (path) => {
  try {
    return exists(pathOf(path));
  } catch {
    return false;
  }
};
/** @type {(path: unknown, callback: (exists: boolean) => void) => void} */
fs.exists = (path, callback) => void fs.exists[PROMISIFIED](path).then(typed(callback, "function", "cb"));
/** @type {(path: unknown) => Promise<boolean>} */
fs.exists[PROMISIFIED] = (path) =>
  builtin("fs/promises")
    .access(path)
    .then(
      () => true,
      () => false,
    );
/** @type {(path: any, options?: any) => import("fs").ReadStream} */
fs.createReadStream = (path, options) => new fs.ReadStream(path, options);
/** @type {(path: any, options?: any) => import("fs").WriteStream} */
fs.createWriteStream = (path, options) => new fs.WriteStream(path, options);
for (const name of ["watch", "watchFile", "unwatchFile"])
  fs[name] = (...values) => builtin("internal/fs/watch")[name](...values);

return lazily(fs, {
  promises: () => builtin("fs/promises"),
  ReadStream: () => builtin("internal/fs/streams").ReadStream,
  WriteStream: () => builtin("internal/fs/streams").WriteStream,
});
