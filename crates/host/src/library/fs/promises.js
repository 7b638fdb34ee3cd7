// The file system, with promises.
"use strict";
const { operations, runLater, optionsOf } = builtin("internal/fs/operations");

/** @type {Record<string, (...values: any[]) => Promise<any>>} */
const all = {};
for (const name in operations) {
  all[name] = (...values) =>
    new Promise((resolve, reject) =>
      runLater(operations[name](...values), (error, result) => (error ? reject(error) : resolve(result))),
    );
}

/** @type {(write: Function, fallback: string) => (target: any, data: any, options?: any) => Promise<void>} The data may be an iterable too. */
const writing = (write, fallback) => async (target, data, options) => {
  if (
    typeof data !== "object" ||
    ArrayBuffer.isView(data) ||
    !(data?.[Symbol.asyncIterator] ?? data?.[Symbol.iterator])
  )
    return write(target, data, options);
  const fd = target?.fd ?? (await all.open(target, optionsOf(options).flag ?? fallback, optionsOf(options).mode));
  try {
    for await (const chunk of data) await write(fd, chunk, options);
  } finally {
    if (fd !== target?.fd) await all.close(fd);
  }
};
Object.assign(all, { writeFile: writing(all.writeFile, "w"), appendFile: writing(all.appendFile, "a") });

class FileHandle {
  /** @param {number} fd */
  constructor(fd) {
    this.fd = fd;
  }

  /** @param {...any} values @returns {Promise<{ bytesRead: number, buffer: ArrayBufferView }>} */
  async read(...values) {
    if (!ArrayBuffer.isView(values[0])) values.unshift(values[0]?.buffer ?? builtin("buffer").Buffer.alloc(16384));
    return { bytesRead: await all.read(this.fd, ...values), buffer: values[0] };
  }

  /** @param {any} buffer @param {...any} rest @returns {Promise<object>} */
  async write(buffer, ...rest) {
    return { bytesWritten: await all.write(this.fd, buffer, ...rest), buffer };
  }
  /** @param {ArrayBufferView[]} buffers @param {number} [position] @returns {Promise<object>} */
  async readv(buffers, position) {
    return { bytesRead: await all.readv(this.fd, buffers, position), buffers };
  }
  /** @param {ArrayBufferView[]} buffers @param {number} [position] @returns {Promise<object>} */
  async writev(buffers, position) {
    return { bytesWritten: await all.writev(this.fd, buffers, position), buffers };
  }
  /** @param {object} [options] @returns {import("fs").ReadStream} */
  createReadStream(options) {
    return builtin("fs").createReadStream(undefined, { ...options, fd: this });
  }
  /** @param {object} [options] @returns {import("fs").WriteStream} */
  createWriteStream(options) {
    return builtin("fs").createWriteStream(undefined, { ...options, fd: this });
  }
  /** @param {object} [options] @returns {import("readline").Interface} */
  readLines(options) {
    return builtin("readline").createInterface({ input: this.createReadStream(options) });
  }
  /** @returns {Promise<void>} */
  [Symbol.asyncDispose]() {
    return this.close();
  }

  /** @returns {Promise<void>} */
  async close() {
    const { fd } = this;
    this.fd = -1;
    if (fd >= 0) await all.close(fd);
  }
}
for (const name of ["readFile", "writeFile", "appendFile"])
  FileHandle.prototype[name] = function (...values) {
    return all[name](this, ...values);
  };
for (const name of ["stat", "chmod", "chown", "utimes", "truncate", "sync", "datasync"]) {
  FileHandle.prototype[name] = function (...values) {
    return all[`f${name}`](this.fd, ...values);
  };
}

return {
  ...Object.fromEntries(Object.entries(all).filter(([name]) => !/^(f.*|close|(read|write)v?)$/.test(name))),
  constants: builtin("internal/fs/entries").constants,
  /** @type {(path: any, flags?: string | number, mode?: number) => Promise<FileHandle>} */
  open: async (path, flags, mode) => new FileHandle(await all.open(path, flags, mode)),
  /** @param {string | string[]} patterns @param {object} [options] @returns {AsyncGenerator<string>} */
  async *glob(patterns, options) {
    yield* await all.glob(patterns, options);
  },
  /** @param {any} path @param {{ signal?: AbortSignal }} [options] @returns {AsyncGenerator<object>} */
  async *watch(path, options) {
    const watcher = builtin("fs").watch(path, options);
    try {
      for await (const [eventType, filename] of builtin("events").on(watcher, "change", options))
        yield { eventType, filename };
    } finally {
      watcher.close();
    }
  },
};
