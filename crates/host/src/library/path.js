// POSIX paths. Most that tools pass are already normal, and are not taken apart.
"use strict";

/** @type {(path: string, name?: string) => string} */
const checked = (path, name = "path") =>
  typeof path === "string" ? path : builtin("internal/errors").typed(path, "string", name);

/** @type {(path: string) => boolean} */
const isAbsolute = (path) => checked(path)[0] === "/";

/** @type {(path: string) => string[]} */
function segments(path) {
  const kept = [];
  for (const segment of path.split("/")) {
    if (segment === "" || segment === ".") continue;
    if (segment !== "..") kept.push(segment);
    else if (kept.length > 0 && kept.at(-1) !== "..") kept.pop();
    else if (path[0] !== "/") kept.push(segment);
  }
  return kept;
}

/** @type {(path: string) => string} */
function normalize(path) {
  if (checked(path) !== "" && path[0] !== "." && !path.includes("/.") && !path.includes("//")) return path;
  const normal = (path[0] === "/" ? "/" : "") + segments(path).join("/") || ".";
  return path.endsWith("/") && normal !== "/" ? `${normal}/` : normal;
}

/** @type {(...paths: string[]) => string} */
function join(...paths) {
  let joined = "";
  for (let i = 0; i < paths.length; i++)
    if (checked(paths[i]) !== "") joined = joined === "" ? paths[i] : `${joined}/${paths[i]}`;
  return normalize(joined);
}

/** @type {(...paths: string[]) => string} */
function resolve(...paths) {
  let joined = "";
  for (let i = paths.length - 1; joined[0] !== "/"; i--) {
    const path =
      i < 0
        ? `/${builtin("process").cwd()}`.replace("//", "/")
        : typeof paths[i] === "string"
          ? paths[i]
          : checked(paths[i], `paths[${i}]`);
    if (path !== "") joined = joined === "" ? path : `${path}/${joined}`;
  }
  const normal = normalize(joined);
  return normal.length > 1 && normal.endsWith("/") ? normal.slice(0, -1) : normal;
}

/** @type {(from: string, to: string) => string} */
function relative(from, to) {
  const [start, end] = [resolve(checked(from, "from")), resolve(checked(to, "to"))];
  if (end[start.length] === "/" && end.startsWith(start)) return end.slice(start.length + 1);
  const [source, target] = [segments(start), segments(end)];
  let common = 0;
  while (common < source.length && source[common] === target[common]) common++;
  return [...source.slice(common).fill(".."), ...target.slice(common)].join("/");
}

/** @type {(path: string) => number} Where the last segment ends. */
function endOf(path) {
  let end = checked(path).length;
  while (end > 0 && path[end - 1] === "/") end--;
  return end;
}

/** @type {(path: string) => string} What comes before the last segment. */
function parentOf(path) {
  const end = endOf(path);
  const slash = path.lastIndexOf("/", end - 1);
  return slash < 0 ? "" : path.slice(0, slash || 1);
}

/** @type {(path: string, suffix?: string) => string} */
function basename(path, suffix) {
  const end = endOf(path);
  const base = path.slice(path.lastIndexOf("/", end - 1) + 1, end);
  if (!suffix || !base.endsWith(checked(suffix, "suffix"))) return base;
  return base === suffix && path !== suffix ? base : base.slice(0, -suffix.length);
}

/** @type {(path: string) => string} */
function extname(path) {
  const base = basename(path);
  const dot = base.lastIndexOf(".");
  return dot <= 0 || base === ".." ? "" : base.slice(dot);
}

const path = {
  sep: "/",
  delimiter: ":",
  isAbsolute,
  normalize,
  join,
  resolve,
  relative,
  basename,
  extname,
  /** @type {(path: string) => string} */
  dirname: (path) => parentOf(path) || ".",
  /** @type {(path: string) => string} */
  toNamespacedPath: (path) => path,
  /** @type {(path: string, pattern: string) => boolean} */
  matchesGlob: (path, pattern) =>
    builtin("internal/fs/trees").globExpression(checked(pattern, "pattern")).test(checked(path)),
  /** @param {string} path @returns {import("path").ParsedPath} */
  parse(path) {
    const [base, ext] = [basename(path), extname(path)];
    return {
      root: isAbsolute(path) ? "/" : "",
      dir: parentOf(path),
      base,
      ext,
      name: base.slice(0, base.length - ext.length),
    };
  },
  /** @param {import("path").FormatInputPathObject} parts @returns {string} */
  format({ root = "", dir, name = "", ext = "", base }) {
    const file = base || name + (!ext || ext[0] === "." ? ext : `.${ext}`);
    return dir && dir !== root ? `${dir}/${file}` : root + file;
  },
  /** @returns {object} */
  get win32() {
    return builtin("path/win32");
  },
};
return (path.posix = path);
