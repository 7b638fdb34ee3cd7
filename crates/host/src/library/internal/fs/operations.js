// Each function of `fs`, written once for its three forms. One checks its arguments and returns a plan: the name of a
// native operation, its arguments, and what makes the result of its outcome. Or it is a generator that yields plans.
"use strict";
const { constants, Dirent, Dir, statsOf } = builtin("internal/fs/entries");
const { badType, badValue, integer, coded, AbortError } = builtin("internal/errors");
const { synchronous, start } = natives("operations");

/** @typedef {[string, unknown[], ((outcome: any) => unknown)?]} Plan */
/** @typedef {Plan | Generator<Plan | Promise<unknown>>} Work */

const { O_RDONLY, O_WRONLY, O_RDWR, O_CREAT, O_TRUNC, O_APPEND, O_EXCL, O_SYNC } = constants;
const now = synchronous();

/** @type {(value: any, name?: string) => string} */
function pathOf(value, name = "path") {
  const path =
    typeof value === "string"
      ? value
      : value instanceof Uint8Array
        ? natives("encoding").decodeUtf8(value)
        : typeof value?.href === "string"
          ? builtin("internal/url").fileURLToPath(value)
          : undefined;
  if (path === undefined) throw badType(name, "of type string or an instance of Buffer or URL", value);
  if (path.includes("\0")) throw badValue(name, path, "must be a string, Uint8Array, or URL without null bytes");
  return path;
}

/** @type {(value: unknown) => number} */
const fdOf = (value) => integer(value, "fd", 0, 2 ** 31 - 1);
/** @type {(value: any) => string | number} */
const targetOf = (value) => (typeof value === "number" ? fdOf(value) : (value?.fd ?? pathOf(value)));
/** @type {(value: any, fallback?: number) => number} */
const modeOf = (value, fallback) =>
  integer(typeof value === "string" ? parseInt(value, 8) : (value ?? fallback), "mode", 0, 2 ** 32 - 1);
/** @type {(value: any) => number | undefined} */
const positionOf = (value) =>
  (typeof value === "number" || typeof value === "bigint") && value >= 0 ? Number(value) : undefined;
/** @type {(time: Date | number | string) => number} */
const secondsOf = (time) => (typeof time === "object" ? time.getTime() / 1000 : +time);

/** @type {(value: any) => Record<string, any>} */
function optionsOf(value) {
  if (value?.signal?.aborted) throw new AbortError(value.signal);
  return typeof value === "string" ? { encoding: value } : (value ?? {});
}

/** @type {(value: string | number) => number} */
function flagsOf(value) {
  if (typeof value === "number") return value;
  if (value === "r") return O_RDONLY;
  if (!/^[sx]?[rwa][sx]?\+?$/.test(value)) throw badValue("flags", value);
  const bits = { r: 0, w: O_CREAT | O_TRUNC, a: O_CREAT | O_APPEND, x: O_EXCL, s: O_SYNC, "+": 0 };
  return [...value].reduce(
    (all, letter) => all | bits[letter],
    value.includes("+") ? O_RDWR : value.includes("r") ? O_RDONLY : O_WRONLY,
  );
}

/** @type {(encoding?: string) => boolean} */
const isUtf8 = (encoding) => encoding === "utf8" || encoding === "utf-8";
/** @type {(value: any, encoding?: string) => Buffer} */
const bufferOf = (value, encoding) => builtin("buffer").Buffer.from(value, encoding);
/** @type {(buffer: Buffer, encoding?: string) => Buffer | string} */
const decoded = (buffer, encoding) => (encoding && encoding !== "buffer" ? buffer.toString(encoding) : buffer);
/** @type {(options: any) => (name: string) => string | Buffer} */
const naming =
  (options, { encoding } = optionsOf(options)) =>
  (name) =>
    !encoding || isUtf8(encoding) ? name : decoded(bufferOf(name), encoding);

/** @type {(data: any, encoding?: string, name?: string) => string | ArrayBufferView} */
function dataOf(data, encoding, name = "data") {
  if (typeof data === "string") return !encoding || isUtf8(encoding) ? data : bufferOf(data, encoding);
  if (!ArrayBuffer.isView(data))
    throw badType(name, "of type string or an instance of Buffer, TypedArray, or DataView", data);
  return data;
}

/** @type {(view: ArrayBufferView, rest: any[]) => [Uint8Array, number | undefined]} The part and position that `rest` gives, singly or as options. */
function partOf(view, rest) {
  if (!ArrayBuffer.isView(view)) throw badType("buffer", "an instance of Buffer, TypedArray, or DataView", view);
  const [start, length, position] =
    typeof rest[0] === "object" && rest[0] !== null ? [rest[0].offset, rest[0].length, rest[0].position] : rest;
  const offset = integer(start ?? 0, "offset", 0, view.byteLength);
  return [
    new Uint8Array(
      view.buffer,
      view.byteOffset + offset,
      integer(length ?? view.byteLength - offset, "length", 0, view.byteLength - offset),
    ),
    positionOf(position),
  ];
}

/** @type {(fallback: string) => (target: any, data: any, options?: any) => Plan} */
const writing = (fallback) => (target, data, options) => {
  const { encoding, flag, mode } = optionsOf(options);
  return ["writeFile", [targetOf(target), dataOf(data, encoding), flagsOf(flag ?? fallback), modeOf(mode, 0o666)]];
};

/** @type {(of: Function, follows: boolean) => Record<string, (...values: any[]) => Plan>} What works alike on a path, a link and a descriptor. */
const onTarget = (of, follows) => ({
  stat: (target, options) => [
    "stat",
    [of(target), follows, options?.throwIfNoEntry === false],
    (numbers) => statsOf(numbers, options),
  ],
  chown: (target, user, group) => ["chown", [of(target), integer(user, "uid", -1), integer(group, "gid", -1), follows]],
  utimes: (target, access, change) => ["utimes", [of(target), secondsOf(access), secondsOf(change), follows]],
  ...(follows && {
    chmod: (target, mode) => ["chmod", [of(target), modeOf(mode)]],
    truncate: (target, length) => ["truncate", [of(target), Math.max(length ?? 0, 0)]],
  }),
});

/** @type {(folder: string, name?: Function) => Plan} */
const listing = (folder, name = (text) => text) => [
  "list",
  [folder, true],
  (parts) =>
    Array.from({ length: parts.length / 2 }, (_, at) => new Dirent(name(parts[2 * at]), parts[2 * at + 1], folder)),
];

/** @type {Record<string, (...values: any[]) => Work>} */
const operations = {
  ...onTarget(pathOf, true),
  open: (path, flags, mode) => ["open", [pathOf(path), flagsOf(flags ?? "r"), modeOf(mode, 0o666)]],
  close: (fd) => ["close", [fdOf(fd)]],
  read(fd, view, ...rest) {
    const [part, position] = partOf(view, rest);
    return ["read", [fdOf(fd), Math.min(part.length, 2 ** 31), position], (bytes) => (part.set(bytes), bytes.length)];
  },
  write: (fd, data, ...rest) => [
    "write",
    [fdOf(fd), ...(typeof data === "string" ? [dataOf(data, rest[1]), positionOf(rest[0])] : partOf(data, rest))],
  ],
  writev: (fd, views, position) => [
    "write",
    [fdOf(fd), builtin("buffer").Buffer.concat(views.map((view) => partOf(view, [])[0])), positionOf(position)],
  ],
  *readv(fd, views, position) {
    let total = 0;
    for (const view of views) total += yield operations.read(fd, view, 0, undefined, positionOf(position) + total);
    return total;
  },
  readFile(target, options) {
    const { encoding, flag } = optionsOf(options);
    return [
      "readFile",
      [targetOf(target), flagsOf(flag ?? "r"), isUtf8(encoding)],
      isUtf8(encoding) ? undefined : (bytes) => decoded(bufferOf(bytes.buffer), encoding),
    ];
  },
  writeFile: writing("w"),
  appendFile: writing("a"),
  access: (path, mode) => ["access", [pathOf(path), integer(mode ?? 0, "mode", 0, 7)]],
  statfs: (path) => [
    "statfs",
    [pathOf(path)],
    ([bsize, blocks, bfree, bavail, files, ffree]) => ({ bsize, blocks, bfree, bavail, files, ffree }),
  ],
  readdir(path, options) {
    if (options?.recursive) return builtin("internal/fs/trees").listAll(pathOf(path), options.withFileTypes);
    return options?.withFileTypes
      ? listing(pathOf(path), naming(options))
      : ["list", [pathOf(path), false], options ? (names) => names.map(naming(options)) : undefined];
  },
  *opendir(path, options) {
    return new Dir(
      pathOf(path),
      options?.recursive
        ? yield* builtin("internal/fs/trees").listAll(pathOf(path), true)
        : yield listing(pathOf(path)),
    );
  },
  realpath: (path, options) => ["realpath", [pathOf(path)], naming(options)],
  readlink: (path, options) => ["readlink", [pathOf(path)], naming(options)],
  mkdir: (path, options) => [
    "mkdir",
    [pathOf(path), modeOf(typeof options === "object" ? options?.mode : options, 0o777), !!options?.recursive],
  ],
  mkdtemp: (prefix, options) => ["mkdtemp", [pathOf(prefix, "prefix")], naming(options)],
  rmdir: (path) => ["rmdir", [pathOf(path)]],
  unlink: (path) => ["unlink", [pathOf(path)]],
  *rm(given, { recursive = false, force = false } = {}) {
    const path = pathOf(given);
    if (!recursive && (yield operations.lstat(path, { throwIfNoEntry: !force }))?.isDirectory()) {
      throw coded(Error, "ERR_FS_EISDIR", `Path is a directory: rm returned EISDIR (is a directory) ${path}`, {
        syscall: "rm",
        path,
      });
    }
    yield ["rm", [path, !!recursive, !!force]];
  },
  rename: (from, to) => ["rename", [pathOf(from, "oldPath"), pathOf(to, "newPath")]],
  link: (from, to) => ["link", [pathOf(from, "existingPath"), pathOf(to, "newPath")]],
  symlink: (target, path) => ["symlink", [pathOf(target, "target"), pathOf(path)]],
  copyFile: (from, to, mode) => [
    "copyFile",
    [pathOf(from, "src"), pathOf(to, "dest"), (mode & constants.COPYFILE_EXCL) !== 0],
  ],
  cp: (from, to, options) =>
    builtin("internal/fs/trees").copy(pathOf(from, "src"), pathOf(to, "dest"), { force: true, ...options }),
  glob: (patterns, options) =>
    builtin("internal/fs/trees").glob([patterns].flat(), { ...options, cwd: pathOf(options?.cwd ?? ".") }),
  fsync: (fd) => ["fsync", [fdOf(fd)]],
  fdatasync: (fd) => ["fsync", [fdOf(fd)]],
};
for (const [prefix, family] of [
  ["l", onTarget(pathOf, false)],
  ["f", onTarget(fdOf, true)],
]) {
  for (const name in family) operations[prefix + name] = family[name];
}

/** @type {(work: Work) => any} */
function runNow(work) {
  if (Array.isArray(work)) {
    const outcome = now[work[0]](...work[1]);
    return work[2] === undefined ? outcome : work[2](outcome);
  }
  for (let step = work.next(); ;) {
    if (step.done) return step.value;
    let outcome;
    try {
      outcome = Array.isArray(step.value) ? runNow(step.value) : step.value;
    } catch (error) {
      step = work.throw(error);
      continue;
    }
    step = work.next(outcome);
  }
}

/** @type {(work: Work, callback: (error: Error | null, result?: any) => void) => void} A generator may also yield what is to be awaited. */
function runLater(work, callback) {
  if (Array.isArray(work)) {
    return void start(
      work[0],
      (error, outcome) => {
        try {
          if (!error && work[2] !== undefined) outcome = work[2](outcome);
        } catch (thrown) {
          error = thrown;
        }
        callback(error, outcome);
      },
      ...work[1],
    );
  }
  const resume = (error, outcome) => {
    let step;
    try {
      step = error ? work.throw(error) : work.next(outcome);
    } catch (thrown) {
      return builtin("process").nextTick(callback, thrown);
    }
    if (step.done) builtin("process").nextTick(callback, null, step.value);
    else if (Array.isArray(step.value)) runLater(step.value, resume);
    else Promise.resolve(step.value).then((value) => resume(null, value), resume);
  };
  resume();
}
return { operations, runNow, runLater, pathOf, optionsOf, listing };
