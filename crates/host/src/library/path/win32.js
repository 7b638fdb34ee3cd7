// Windows paths: a drive or a share, and then a POSIX path with the slashes turned.
"use strict";
const posix = builtin("path");
const { typed } = builtin("internal/errors");

/** @type {(path: string) => string} */
const turned = (path) => path.replaceAll("/", "\\");

/** @type {(path: string) => [string, string]} The drive or share as it was written, and the rest with forward slashes. */
function split(path) {
  const [device] = /^(?:[a-z]:|[\\/]{2}[^\\/]+[\\/]+[^\\/]+)?/i.exec(typed(path, "string", "path"));
  return [device, path.slice(device.length).replaceAll("\\", "/")];
}

/** @type {(path: string) => boolean} */
const isAbsolute = (path) => /^([a-z]:)?[\\/]/i.test(typed(path, "string", "path"));

/** @type {(path: string) => string} */
function normalize(path) {
  const [device, rest] = split(path);
  return turned(device + posix.normalize(device.length > 2 ? `/${rest}` : rest));
}

/** @type {(...paths: string[]) => string} */
function resolve(...paths) {
  let [device, rests] = ["", []];
  for (const [named, rest] of paths.map(split)) {
    if (named !== "" && named.toLowerCase() !== device.toLowerCase())
      [device, rests] = [named, named.length > 2 ? ["/"] : []];
    rests.push(rest);
  }
  return turned(device + posix.resolve(...rests));
}

/** @type {(path: string) => import("path").ParsedPath} */
function parse(path) {
  const [device, rest] = split(path);
  const parts = posix.parse(rest);
  return {
    ...parts,
    root: path.slice(0, device.length + parts.root.length),
    dir: path.slice(0, device.length + parts.dir.length),
  };
}

const win32 = {
  sep: "\\",
  delimiter: ";",
  posix,
  isAbsolute,
  normalize,
  resolve,
  parse,
  /** @type {(...paths: string[]) => string} */
  join: (...paths) =>
    normalize(
      paths
        .filter((path) => typed(path, "string", "path"))
        .join("\\")
        .replace(/^([\\/])\\/, "$1"),
    ),
  /** @type {(path: string, pattern: string) => boolean} */
  matchesGlob: (...texts) => posix.matchesGlob(...texts.map((text) => split(text).join(""))),
  /** @type {(path: string) => string} */
  dirname: (path) => parse(path).dir || ".",
  /** @type {(path: string, suffix?: string) => string} */
  basename: (path, suffix) => posix.basename(split(path)[1], suffix),
  /** @type {(path: string) => string} */
  extname: (path) => parse(path).ext,
  /** @param {string} from @param {string} to @returns {string} */
  relative(from, to) {
    const [[source, start], [target, end]] = [from, to].map((path) => split(resolve(path)));
    if (source.toLowerCase() !== target.toLowerCase()) return resolve(to);
    const lower = posix.relative(start.toLowerCase(), end.toLowerCase());
    const [up] = /^(\.\.(\/|$))*/.exec(lower);
    return turned(up + end.slice(end.length - (lower.length - up.length)));
  },
  /** @param {import("path").FormatInputPathObject} parts @returns {string} */
  format({ root = "", dir, ...file }) {
    return (dir && dir !== root ? `${dir}\\` : root) + posix.format(file);
  },
  /** @type {(path: string) => string} */
  toNamespacedPath: (path) =>
    isAbsolute(path)
      ? resolve(path)
          .replace(/^(?=[a-z]:)/i, "\\\\?\\")
          .replace(/^\\\\(?![?.])/, "\\\\?\\UNC\\")
      : path,
};
return (win32.win32 = win32);
