// What the file system says of files and folders.
"use strict";
const constants = natives("files").constants();

const FIELDS = [
  "dev",
  "mode",
  "nlink",
  "uid",
  "gid",
  "rdev",
  "blksize",
  "ino",
  "size",
  "blocks",
  "atimeMs",
  "mtimeMs",
  "ctimeMs",
  "birthtimeMs",
];
const KINDS = {
  isFile: "S_IFREG",
  isDirectory: "S_IFDIR",
  isSymbolicLink: "S_IFLNK",
  isFIFO: "S_IFIFO",
  isSocket: "S_IFSOCK",
  isCharacterDevice: "S_IFCHR",
  isBlockDevice: "S_IFBLK",
};
const MODE = Symbol("type");

class Stats {
  /** @param {number[]} numbers */
  constructor(numbers = []) {
    ({
      0: this.dev,
      1: this.mode,
      2: this.nlink,
      3: this.uid,
      4: this.gid,
      5: this.rdev,
      6: this.blksize,
      7: this.ino,
      8: this.size,
      9: this.blocks,
      10: this.atimeMs,
      11: this.mtimeMs,
      12: this.ctimeMs,
      13: this.birthtimeMs,
    } = numbers);
  }
}

class Dirent {
  /** @param {string} name @param {number} mode @param {string} parentPath */
  constructor(name, mode, parentPath) {
    this.name = name;
    this.parentPath = parentPath;
    this[MODE] = mode;
  }
}

for (const method in KINDS) {
  const kind = constants[KINDS[method]];
  Stats.prototype[method] = function () {
    return (Number(this.mode) & constants.S_IFMT) === kind;
  };
  Dirent.prototype[method] = function () {
    return this[MODE] === kind;
  };
}

const TIMES = ["atime", "mtime", "ctime", "birthtime"];
for (const time of TIMES) {
  const keep = (stats, value) =>
    Object.defineProperty(stats, time, { value, writable: true, enumerable: true, configurable: true })[time];
  const get = function () {
    return keep(this, new Date(Math.round(Number(this[`${time}Ms`]))));
  };
  Object.defineProperty(Stats.prototype, time, {
    get,
    set(value) {
      keep(this, value);
    },
    enumerable: true,
    configurable: true,
  });
}

/** @type {(numbers: number[] | undefined, options?: { bigint?: boolean }) => Stats | undefined} */
function statsOf(numbers, options) {
  if (!options?.bigint || !numbers) return numbers && new Stats(numbers);
  const stats = new Stats(numbers.map((number) => BigInt(Math.floor(number))));
  for (const time of TIMES) stats[`${time}Ns`] = BigInt(Math.round(numbers[FIELDS.indexOf(`${time}Ms`)] * 1e3)) * 1000n;
  return stats;
}

/** A folder's entries, which have all been read. */
class Dir {
  #entries;

  /** @param {string} path @param {Dirent[]} entries */
  constructor(path, entries) {
    [this.path, this.#entries] = [path, entries.reverse()];
  }

  /** @returns {Dirent[]} */
  get #open() {
    if (!this.#entries) throw builtin("internal/errors").coded(Error, "ERR_DIR_CLOSED", "Directory handle was closed");
    return this.#entries;
  }

  /** @param {() => unknown} work @param {Function} [callback] @returns {Promise<unknown> | undefined} */
  #later(work, callback) {
    return callback ? builtin("util").callbackify(async () => work())(callback) : Promise.try(work);
  }
  /** @returns {Dirent | null} */
  readSync() {
    return this.#open.pop() ?? null;
  }
  /** @returns {void} */
  closeSync() {
    this.#entries = void this.#open;
  }
  /** @param {Function} [callback] @returns {Promise<Dirent | null> | undefined} */
  read(callback) {
    return this.#later(() => this.readSync(), callback);
  }
  /** @param {Function} [callback] @returns {Promise<void> | undefined} */
  close(callback) {
    return this.#later(() => this.closeSync(), callback);
  }

  /** @returns {AsyncGenerator<Dirent>} */
  async *[Symbol.asyncIterator]() {
    try {
      while (this.#open.length > 0) yield this.readSync();
    } finally {
      this.#entries = undefined;
    }
  }
}

Object.assign(constants, { COPYFILE_EXCL: 1, COPYFILE_FICLONE: 2, COPYFILE_FICLONE_FORCE: 4 });
return { constants, Stats, Dirent, Dir, statsOf };
