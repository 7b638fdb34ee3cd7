// CommonJS modules. Nearly every program loads this, so it does little until it is called. Tools replace `_load`,
// `_resolveFilename`, `_extensions` and `_compile` to change how files load, so every `require` goes through them.
"use strict";
const loader = natives("loader");

/** For each folder, what the specifiers used there have meant. */
const resolutions = new Map();
const parents = new WeakMap();
let main;

/** @type {(filename: string) => string} */
const folderOf = (filename) => (filename.includes("/") ? filename.slice(0, filename.lastIndexOf("/")) || "/" : ".");

/** @constructor @param {string} [id] @param {Module | null} [parent] */
function Module(id = "", parent = undefined) {
  this.id = id;
  this.path = folderOf(id);
  this.exports = {};
  this.filename = null;
  this.loaded = false;
  this.children = [];
  parents.set(this, parent);
  parent?.children?.push(this);
}

/** @type {(module: Module, value: string[]) => string[]} */
const setPaths = (module, value) =>
  Object.defineProperty(module, "paths", { value, writable: true, enumerable: true, configurable: true }).paths;

Object.defineProperties(Module.prototype, {
  parent: {
    get() {
      return parents.get(this);
    },
    set(parent) {
      parents.set(this, parent);
    },
    configurable: true,
  },
  paths: {
    get() {
      return setPaths(this, Module._nodeModulePaths(this.path));
    },
    set(paths) {
      setPaths(this, paths);
    },
    configurable: true,
  },
});

/** @type {(filename: string) => Module} */
function moduleAt(filename) {
  const module = new Module(filename);
  module.filename = filename;
  return module;
}

/** @type {(from: string) => string[]} */
Module._nodeModulePaths = (from) => {
  const parts = builtin("path").resolve(from).replace(/\/$/, "").split("/");
  return parts
    .flatMap((part, index) => (part === "node_modules" ? [] : `${parts.slice(0, index + 1).join("/")}/node_modules`))
    .reverse();
};

/** @type {() => string[]} */
const globalPaths = () =>
  (builtin("process").env.NODE_PATH ?? "")
    .split(":")
    .filter(Boolean)
    .map((path) => builtin("path").resolve(path));

/** @type {(request: string, referrer: string, folder: string, search?: string[]) => string | undefined} */
function find(request, referrer, folder, search) {
  if (folder[0] !== "/") folder = builtin("path").resolve(folder);
  const extensions = Object.keys(Module._extensions).join(" ");
  return (
    loader.resolve(request, referrer, folder, extensions, search) ??
    loader.resolve(request, referrer, folder, extensions, globalPaths())
  );
}

/** @type {(request: string, parent?: Module) => Error} */
function notFound(request, parent) {
  const requireStack = [];
  for (let module = parent; module && requireStack.length < 100; module = module.parent)
    requireStack.push(module.filename ?? module.id);
  const chain = requireStack.length > 0 ? `\nRequire stack:\n- ${requireStack.join("\n- ")}` : "";
  return Object.assign(new Error(`Cannot find module '${request}'${chain}`), {
    code: "MODULE_NOT_FOUND",
    requireStack,
  });
}

/** @type {(request: string, parent?: Module, isMain?: boolean, options?: { paths?: string[] }) => string} */
Module._resolveFilename = (request, parent, isMain, options) => {
  const referrer = parent?.filename ?? "";
  const folder = request[0] === "/" ? "/" : folderOf(referrer);
  let filename;
  if (options?.paths) {
    for (const path of options.paths) filename ??= find(request, referrer, path);
  } else if (parent && Object.hasOwn(parent, "paths")) {
    filename = find(request, referrer, folder, parent.paths);
  } else {
    const known = resolutions.get(folder) ?? resolutions.set(folder, new Map()).get(folder);
    filename = known.get(request);
    if (filename === undefined || (filename[0] === "/" && !(filename in Module._cache)))
      known.set(request, (filename = find(request, referrer, folder)));
  }
  if (filename === undefined) throw notFound(request, parent);
  return filename[0] === "/" ? filename : request;
};

/** @type {(request: string, parent?: Module | null, isMain?: boolean) => unknown} */
Module._load = (request, parent, isMain) => {
  const filename = isMain ? request : Module._resolveFilename(request, parent, false);
  const cached = Module._cache[filename];
  if (cached !== undefined) {
    if (parent?.children?.includes(cached) === false) parent.children.push(cached);
    return cached.exports;
  }
  if (filename[0] !== "/" && loader.isBuiltin(filename))
    return builtin(filename.startsWith("node:") ? filename.slice(5) : filename);
  const module = (Module._cache[filename] = new Module(filename, parent));
  if (isMain) (main = shared.main = module).id = ".";
  try {
    module.load(filename);
  } finally {
    if (!module.loaded) {
      delete Module._cache[filename];
      if (parent?.children) parent.children = parent.children.filter((child) => child !== module);
    }
  }
  return module.exports;
};

/** @param {string} filename */
Module.prototype.load = function (filename) {
  this.filename = filename;
  let dot = filename.indexOf(".", filename.lastIndexOf("/") + 2);
  while (dot >= 0 && !Module._extensions[filename.slice(dot)]) dot = filename.indexOf(".", dot + 1);
  Module._extensions[dot < 0 ? ".js" : filename.slice(dot)](this, filename);
  this.loaded = true;
};

/** @param {string} id @returns {unknown} */
Module.prototype.require = function (id) {
  if (typeof id !== "string") builtin("internal/errors").typed(id, "string", "id");
  if (id === "") throw builtin("internal/errors").badValue("id", id, "must be a non-empty string");
  return Module._load(id, this, false);
};

/** @type {(module: Module, body: Function | undefined, filename: string) => unknown} Without a body, it is an ES module. */
function run(module, body, filename) {
  if (body !== undefined)
    return body.call(module.exports, module.exports, requireFor(module), module, filename, folderOf(filename));
  if (module === main) loader.startEsModule(filename);
  else module.exports = loader.requireEsModule(filename);
}

/** @param {string} text @param {string} filename @returns {unknown} */
function compile(text, filename) {
  return run(
    this,
    loader.isEsModule(filename) && /^\s*(im|ex)port\b/m.test(text) ? undefined : loader.compileText(filename, text),
    filename,
  );
}
Module.prototype._compile = compile;

/** @type {Record<string, (module: Module, filename: string) => void>} */
Module._extensions = {
  __proto__: null,
  ".js"(module, filename) {
    if (module._compile === compile) run(module, loader.compileFile(filename), filename);
    else module._compile(loader.readSource(filename), filename);
  },
  ".json"(module, filename) {
    const text = loader.readSource(filename);
    try {
      module.exports = JSON.parse(text);
    } catch (error) {
      error.message = `${filename}: ${error.message}`;
      throw error;
    }
  },
  ".node"(module, filename) {
    throw Object.assign(builtin("internal/errors").unsupported(`The native addon ${filename}`), {
      code: "ERR_DLOPEN_FAILED",
    });
  },
};

/** @type {(module: Module) => NodeJS.Require} */
function requireFor(module) {
  const require = (id) => module.require(id);
  require.resolve = (request, options) =>
    Module._resolveFilename(builtin("internal/errors").typed(request, "string", "request"), module, false, options);
  require.resolve.paths = (request) =>
    loader.isBuiltin(request)
      ? null
      : /^\.\.?(\/|$)/.test(request)
        ? [module.path]
        : [...Module._nodeModulePaths(module.path), ...globalPaths()];
  require.main = main;
  require.extensions = Module._extensions;
  require.cache = Module._cache;
  return require;
}

/** @type {(location: string | URL) => NodeJS.Require} */
Module.createRequire = (location) => {
  const filename = location?.[0] === "/" ? location : builtin("internal/url").fileURLToPath(location);
  return requireFor(moduleAt(filename.endsWith("/") ? `${filename}noop.js` : filename));
};

/** @type {(filename?: string) => void} */
Module.runMain = (filename = builtin("process").argv[1]) =>
  shared.runMain(Module._resolveFilename(builtin("path").resolve(filename)));
/** @type {(filename: string) => void} */
shared.runMain = (filename) => void Module._load(filename, null, true);
/** @type {(specifier: string) => unknown} */
shared.preload = (specifier) => moduleAt(builtin("path").resolve("[preload]")).require(specifier);

/** @type {(filename: string) => void} For `-e` and the REPL, where the main built-in modules are globals too. */
shared.exposeModule = (filename) => {
  const module = moduleAt(filename);
  const define = (name, value) =>
    Object.defineProperty(globalThis, name, { value, writable: true, configurable: true })[name];
  Object.assign(globalThis, {
    module,
    exports: module.exports,
    require: requireFor(module),
    __filename: filename.slice(module.path.length + 1),
    __dirname: ".",
  });
  for (const name of [
    "assert",
    "child_process",
    "events",
    "fs",
    "os",
    "path",
    "readline",
    "stream",
    "url",
    "util",
    "vm",
    "zlib",
  ]) {
    Object.defineProperty(globalThis, name, {
      get: () => define(name, builtin(name)),
      set: (value) => define(name, value),
      configurable: true,
    });
  }
};

/** @type {(name: string) => () => never} */
const absent = (name) => () => {
  throw builtin("internal/errors").unsupported(`module.${name}`);
};

/** @type {(specifiers?: string[]) => void} */
Module._preloadModules = (specifiers) => specifiers?.forEach(shared.preload);
Module._cache = { __proto__: null };
Module._pathCache = { __proto__: null };
Module.Module = Module;
Module.isBuiltin = loader.isBuiltin;
Module.wrapper = ["(function (exports, require, module, __filename, __dirname) { ", "\n});"];
/** @type {(text: string) => string} */
Module.wrap = (text) => Module.wrapper.join(text);
/** @type {() => undefined} Stack traces are not mapped, so no map is ever loaded. */
Module.findSourceMap = () => undefined;
Module.register = absent("register");
Module.syncBuiltinESMExports = absent("syncBuiltinESMExports");
for (const [name, get] of [
  ["builtinModules", loader.builtinModules],
  ["globalPaths", globalPaths],
]) {
  const set = function (value) {
    Object.defineProperty(this, name, { value, writable: true, enumerable: true, configurable: true });
  };
  Object.defineProperty(Module, name, { get, set, enumerable: true, configurable: true });
}
return Module;
