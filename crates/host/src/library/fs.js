// Reading, writing and listing files.
"use strict";
const files = natives("files");

function pathOf(file) {
  if (file === 0) return "/dev/stdin";
  if (file?.protocol === "file:") return builtin("url").fileURLToPath(file);
  return file instanceof Uint8Array ? file.toString() : file;
}

const encodingOf = (options) => (typeof options === "string" ? options : options?.encoding);

function decode(bytes, options) {
  const buffer = builtin("buffer").Buffer.from(bytes.buffer);
  return encodingOf(options) ? buffer.toString(encodingOf(options)) : buffer;
}

function write(file, data, options, append) {
  const { Buffer } = builtin("buffer");
  const bytes = typeof data === "string" ? Buffer.from(data, encodingOf(options)) : Buffer.from(data.buffer, data.byteOffset, data.byteLength);
  files.write(pathOf(file), bytes, append);
}

class Entry {
  #kind;

  constructor(kind, facts) {
    this.#kind = kind;
    Object.assign(this, facts);
  }

  isFile() {
    return this.#kind === "file";
  }

  isDirectory() {
    return this.#kind === "directory";
  }

  isSymbolicLink() {
    return this.#kind === "link";
  }
}

function stat(file, options, followLinks) {
  try {
    const [kind, size, mode, mtimeMs] = files.stat(pathOf(file), followLinks);
    return new Entry(kind, { size, mode, mtimeMs, mtime: new Date(mtimeMs) });
  } catch (error) {
    if (options?.throwIfNoEntry !== false || (error.code !== "ENOENT" && error.code !== "ENOTDIR")) throw error;
  }
}

return {
  readFileSync(file, options) {
    const encoding = encodingOf(options);
    return encoding === "utf8" || encoding === "utf-8" ? files.readText(pathOf(file)) : decode(files.readBytes(pathOf(file)), options);
  },
  readFile(file, options, callback = options) {
    if (typeof callback !== "function") throw new TypeError('The "callback" argument must be of type function');
    files.readInBackground(pathOf(file), (error, bytes) => (error ? callback(error) : callback(null, decode(bytes, options))));
  },
  writeFileSync: (file, data, options) => write(file, data, options, options?.flag === "a"),
  appendFileSync: (file, data, options) => write(file, data, options, true),
  statSync: (file, options) => stat(file, options, true),
  lstatSync: (file, options) => stat(file, options, false),
  existsSync(file) {
    try {
      return files.stat(pathOf(file), true) !== undefined;
    } catch {
      return false;
    }
  },
  readdirSync: (folder, options) =>
    files.list(pathOf(folder)).map(([name, kind]) => (options?.withFileTypes ? new Entry(kind, { name, parentPath: folder }) : name)),
  realpathSync: (file) => files.realpath(pathOf(file)),
  get promises() {
    return builtin("fs/promises");
  },
};
