// POSIX paths.
"use strict";
const { cwd } = natives("process");

function checked(path) {
  if (typeof path === "string") return path;
  const error = new TypeError(`The "path" argument must be of type string. Received ${builtin("internal/inspect")(path)}`);
  throw Object.assign(error, { code: "ERR_INVALID_ARG_TYPE" });
}

const isAbsolute = (path) => checked(path)[0] === "/";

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

function normalize(path) {
  const root = isAbsolute(path) ? "/" : "";
  const normal = root + segments(path).join("/") || ".";
  return path.endsWith("/") && normal !== "/" ? `${normal}/` : normal;
}

function resolve(...paths) {
  const start = paths.findLastIndex(isAbsolute);
  return `/${segments((start < 0 ? [cwd(), ...paths] : paths.slice(start)).join("/")).join("/")}`;
}

function relative(from, to) {
  const [source, target] = [from, to].map((path) => segments(resolve(path)));
  let shared = 0;
  while (shared < source.length && source[shared] === target[shared]) shared++;
  return [...source.slice(shared).fill(".."), ...target.slice(shared)].join("/");
}

/** The last segment, and what comes before it. */
function split(path) {
  let end = checked(path).length;
  while (path[end - 1] === "/") end--;
  const slash = path.lastIndexOf("/", end - 1);
  return [slash < 0 ? "" : path.slice(0, slash || 1), path.slice(slash + 1, end)];
}

function basename(path, suffix) {
  const base = split(path)[1];
  return suffix && base !== suffix && base.endsWith(suffix) ? base.slice(0, -suffix.length) : base;
}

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
  resolve,
  relative,
  basename,
  extname,
  dirname: (path) => split(path)[0] || ".",
  join: (...paths) => normalize(paths.filter(checked).join("/")),
  parse(path) {
    const [dir, base] = split(path);
    const ext = extname(base);
    return { root: isAbsolute(path) ? "/" : "", dir, base, ext, name: base.slice(0, base.length - ext.length) };
  },
  format({ root = "", dir, name = "", ext = "", base }) {
    const file = base || name + (ext === "" || ext[0] === "." ? ext : `.${ext}`);
    return dir && dir !== root ? `${dir}/${file}` : root + file;
  },
};
return (path.posix = path);
