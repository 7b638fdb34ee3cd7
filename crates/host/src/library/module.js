// CommonJS modules. Every program loads this, so it does little until it is called.
"use strict";
const { resolve, readSource, compile, isEsModule, requireEsModule } = natives("loader");

const cache = { __proto__: null };
/** For each folder, what the specifiers used there have meant. */
const resolutions = { __proto__: null };
let main;

const folderOf = (filename) => filename.slice(0, filename.lastIndexOf("/")) || "/";

function Module(id = "", parent = undefined) {
  this.id = id;
  this.path = folderOf(id);
  this.exports = {};
  this.filename = id;
  this.loaded = false;
  this.children = [];
  this.parent = parent;
}

function find(specifier, folder) {
  const known = (resolutions[folder] ??= { __proto__: null });
  return (known[specifier] ??= resolve(specifier, folder));
}

function parseJson(filename) {
  const text = readSource(filename);
  try {
    return JSON.parse(text);
  } catch (error) {
    error.message = `${filename}: ${error.message}`;
    throw error;
  }
}

function evaluate(module) {
  const { filename, exports } = module;
  cache[filename] = module;
  try {
    if (filename.endsWith(".json")) module.exports = parseJson(filename);
    else if (isEsModule(filename)) module.exports = requireEsModule(filename);
    else compile(filename).call(exports, exports, requireFor(module), module, filename, module.path);
    module.loaded = true;
  } finally {
    if (!module.loaded) delete cache[filename];
  }
  return module.exports;
}

Module.prototype.require = function (specifier) {
  const filename = find(specifier, this.path);
  if (filename[0] !== "/") return builtin(filename.slice("node:".length));
  if (filename in cache) return cache[filename].exports;
  const module = new Module(filename, this);
  this.children.push(module);
  return evaluate(module);
};

function requireFor(module) {
  const require = (specifier) => module.require(specifier);
  require.resolve = (specifier, options) => {
    const filename = find(specifier, options?.paths?.[0] ?? module.path);
    return filename[0] === "/" ? filename : specifier;
  };
  require.cache = cache;
  require.main = main;
  return require;
}

Module._load = (filename) => new Module(filename).require(filename);

Module.runMain = (filename) => {
  main = new Module(filename, null);
  main.id = ".";
  evaluate(main);
};

Module._exposeAsGlobals = (filename) => {
  const module = new Module(filename);
  globalThis.module = module;
  globalThis.exports = module.exports;
  globalThis.require = requireFor(module);
};

Module.createRequire = (location) => {
  return requireFor(new Module(location[0] === "/" ? location : builtin("url").fileURLToPath(location)));
};

Module.builtinModules = natives("introspection").builtinModules();
Module.isBuiltin = (name) => Module.builtinModules.includes(name.replace(/^node:/, ""));
Module._cache = cache;
Module.Module = Module;
return Module;
