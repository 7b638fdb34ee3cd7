// Work on a folder and all below it, as generators of the plans that `internal/fs/operations` runs.
"use strict";
const { operations: fs, listing } = builtin("internal/fs/operations");
const { coded } = builtin("internal/errors");
const { join, resolve, relative, dirname, basename } = builtin("path");

const IF_THERE = { throwIfNoEntry: false };

/** @type {(root: string, withFileTypes?: boolean) => Generator} */
function* listAll(root, withFileTypes) {
  const entries = yield listing(root);
  for (const entry of entries)
    if (entry.isDirectory()) for (const inner of yield listing(join(entry.parentPath, entry.name))) entries.push(inner);
  return withFileTypes ? entries : entries.map(({ parentPath, name }) => relative(root, join(parentPath, name)));
}

/** @type {(from: string, to: string, options: import("fs").CopyOptions) => Generator} */
function* copy(from, to, options) {
  if (options.filter && !(yield options.filter(from, to))) return;
  const look = options.dereference ? fs.stat : fs.lstat;
  const [source, target] = [yield look(from), yield look(to, IF_THERE)];
  const refuse = (code, message) => coded(Error, code, message, { syscall: "cp", path: to });
  if (`${resolve(to)}/`.startsWith(`${resolve(from)}/`) || (source.ino === target?.ino && source.dev === target.dev)) {
    throw refuse("ERR_FS_CP_EINVAL", `Cannot copy ${from} to itself or a subdirectory of itself ${to}`);
  }
  if (target && source.isDirectory() !== target.isDirectory()) {
    throw refuse(
      source.isDirectory() ? "ERR_FS_CP_DIR_TO_NON_DIR" : "ERR_FS_CP_NON_DIR_TO_DIR",
      `Cannot overwrite ${to} with ${from}`,
    );
  }
  if (source.isDirectory()) {
    if (!options.recursive)
      throw refuse("ERR_FS_EISDIR", `Recursive option not enabled, cannot copy a directory: ${from}`);
    yield fs.mkdir(to, { recursive: true });
    for (const name of yield fs.readdir(from)) yield* copy(join(from, name), join(to, name), options);
    return void (target || (yield fs.chmod(to, source.mode)));
  }
  if (target && !options.force) {
    if (options.errorOnExist) throw refuse("ERR_FS_CP_EEXIST", `Target already exists: ${to}`);
    return;
  }
  yield target ? fs.unlink(to) : fs.mkdir(dirname(to), { recursive: true });
  if (source.isSymbolicLink()) {
    const link = yield fs.readlink(from);
    return yield fs.symlink(options.verbatimSymlinks ? link : resolve(dirname(from), link), to);
  }
  yield fs.copyFile(from, to, options.mode);
  if (options.preserveTimestamps) yield fs.utimes(to, source.atime, source.mtime);
}

/** @type {(pattern: string) => string[]} The pattern, once for each choice in its braces. */
function expand(pattern) {
  const group = /\{([^{}]*,[^{}]*)\}/.exec(pattern);
  return group
    ? group[1]
        .split(",")
        .flatMap((choice) =>
          expand(pattern.slice(0, group.index) + choice + pattern.slice(group.index + group[0].length)),
        )
    : [pattern];
}

/** @type {(part: string) => string} The expression for one segment. A wildcard does not match a first dot. */
const translate = (part) =>
  (part[0] === "." ? "" : "(?!\\.)") +
  part.replace(/\*+|\?|\[!?([^\]]+)\]|\W/g, (token, set) =>
    set ? `[${token[1] === "!" ? "^" : ""}${set}]` : token[0] === "*" ? "[^/]*" : token === "?" ? "[^/]" : `\\${token}`,
  );

/** @type {(pattern: string) => RegExp} */
function globExpression(pattern) {
  const segment = (part, index, { length }) =>
    part === "**" ? `(?:(?!\\.)[^/]*(?:/|$))*` : translate(part) + (index < length - 1 ? "/" : "");
  return new RegExp(
    `^(?:${expand(pattern)
      .map((choice) => choice.split("/").map(segment).join(""))
      .join("|")})$`,
  );
}

/** @type {(patterns: string[], options: { cwd: string, exclude?: Function | string[], withFileTypes?: boolean }) => Generator} */
function* glob(patterns, { cwd, exclude = [], withFileTypes }) {
  const found = new Map();
  const isExcluded = (path) =>
    Array.isArray(exclude) ? exclude.some((pattern) => globExpression(pattern).test(path)) : exclude(path);
  function* visit(path, [part, ...rest]) {
    if (part === undefined) return void found.set(path);
    if (!/[*?[]/.test(part))
      return (yield fs.lstat(resolve(cwd, path, part), IF_THERE)) && (yield* visit(join(path, part), rest));
    if (!(yield fs.stat(resolve(cwd, path), IF_THERE))?.isDirectory()) return;
    if (part === "**") yield* visit(path, rest);
    const matcher = new RegExp(`^${translate(part)}$`);
    for (const entry of yield listing(resolve(cwd, path))) {
      const inner = join(path, entry.name);
      if (!matcher.test(entry.name) || isExcluded(inner)) continue;
      if (part === "**" && entry.isDirectory()) yield* visit(inner, [part, ...rest]);
      else if (part !== "**" || rest.length === 0) yield* visit(inner, rest);
    }
  }
  for (const pattern of patterns.flatMap(expand))
    yield* visit(pattern[0] === "/" ? "/" : ".", pattern.split("/").filter(Boolean));
  const results = [];
  for (const path of found.keys()) {
    const whole = resolve(cwd, path);
    results.push(
      withFileTypes
        ? new (builtin("fs").Dirent)(basename(whole), (yield fs.lstat(whole)).mode & 0o170000, dirname(whole))
        : path,
    );
  }
  return results;
}
return { listAll, copy, glob, globExpression };
