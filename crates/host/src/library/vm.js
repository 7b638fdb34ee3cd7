// Running source text, here or in another realm. A context's global object mirrors the object that it was made from:
// accessors lead to that object's properties, and what a script declares is copied to it when the script ends.
"use strict";
const { compile, newRealm } = natives("scripts");
const { typed, badType } = builtin("internal/errors");

const DONT_CONTEXTIFY = Symbol("vm_context_no_contextify");
const contexts = new WeakMap();

class Context {
  /** The accessors that lead to the sandbox, by their getters. */
  #mirrors = new WeakSet();

  /** @param {object | symbol} sandbox */
  constructor(sandbox) {
    [this.global, this.compile] = newRealm();
    this.sandbox = sandbox === DONT_CONTEXTIFY ? this.global : sandbox;
    // As in Node, a context has a console that prints nothing.
    const silent = Object.fromEntries(Object.keys(builtin("console")).map((name) => [name, () => {}]));
    Object.defineProperty(this.global, "console", { value: silent, writable: true, configurable: true });
    this.builtins = new Set(Reflect.ownKeys(this.global));
  }

  /** @returns {void} */
  mirror() {
    const { sandbox, global } = this;
    for (let holder = sandbox; holder !== null && holder !== Object.prototype; holder = Object.getPrototypeOf(holder)) {
      for (const key of Reflect.ownKeys(holder)) {
        const existing = Reflect.getOwnPropertyDescriptor(global, key);
        if (this.#mirrors.has(existing?.get) || (key === "constructor" && holder !== sandbox)) continue;
        const get = () => (sandbox[key] === sandbox ? global : sandbox[key]);
        const { enumerable } = Reflect.getOwnPropertyDescriptor(holder, key) ?? {};
        this.#mirrors.add(get);
        if (existing?.configurable === false) Reflect.set(global, key, get());
        else
          Reflect.defineProperty(global, key, {
            get,
            set: (value) => Reflect.set(sandbox, key, value),
            enumerable,
            configurable: true,
          });
        this.builtins.delete(key);
      }
    }
  }

  /** @template T @param {() => T} work @returns {T} */
  enter(work) {
    const { sandbox, global } = this;
    if (sandbox === global) return work();
    this.mirror();
    try {
      return work();
    } finally {
      for (const key of Reflect.ownKeys(global).filter((key) => !this.builtins.has(key))) {
        const descriptor = Reflect.getOwnPropertyDescriptor(global, key);
        if (!this.#mirrors.has(descriptor.get))
          Reflect.defineProperty(sandbox, key, { ...descriptor, configurable: true });
      }
      this.mirror();
    }
  }
}

/** @type {(sandbox: object) => Context} */
function contextOf(sandbox) {
  if (!contexts.has(sandbox)) throw badType("contextifiedObject", "an vm.Context", sandbox);
  return contexts.get(sandbox);
}

/** @type {(sandbox?: object | symbol) => object} */
function createContext(sandbox = {}) {
  if (sandbox !== DONT_CONTEXTIFY && Object(sandbox) !== sandbox) throw badType("object", "of type object", sandbox);
  const context = contexts.get(sandbox) ?? new Context(sandbox);
  contexts.set(context.sandbox, context);
  return context.sandbox;
}

/** @type {(code: string, options: any) => [string, string]} The name and the text, moved by the offsets. */
function sourceOf(code, options) {
  const {
    filename = "evalmachine.<anonymous>",
    lineOffset = 0,
    columnOffset = 0,
  } = typeof options === "string" ? { filename: options } : { ...options };
  return [filename, "\n".repeat(Math.max(lineOffset, 0)) + " ".repeat(Math.max(columnOffset, 0)) + code];
}

class Script {
  #source;
  #run;

  /** @param {string} code @param {string | object} [options] */
  constructor(code, options) {
    this.#source = sourceOf(`${code}`, options);
    this.#run = compile(...this.#source);
  }

  /** @param {{ timeout?: number }} [options] @returns {any} */
  runInThisContext(options) {
    return this.#run(options?.timeout);
  }
  /** @param {object} sandbox @param {{ timeout?: number }} [options] @returns {any} */
  runInContext(sandbox, options) {
    return contextOf(sandbox).enter(() => contextOf(sandbox).compile(...this.#source)(options?.timeout));
  }
  /** @param {object} [sandbox] @param {{ timeout?: number }} [options] @returns {any} */
  runInNewContext(sandbox, options) {
    return this.runInContext(createContext(sandbox), options);
  }
}

return {
  Script,
  createContext,
  constants: { DONT_CONTEXTIFY, USE_MAIN_CONTEXT_DEFAULT_LOADER: Symbol("vm_dynamic_import_main_context_default") },
  /** @type {(object: object) => boolean} */
  isContext: (object) => contexts.has(object),
  /** @type {(code: string, options?: any) => Script} */
  createScript: (code, options) => new Script(code, options),
  /** @type {(code: string, options?: any) => any} */
  runInThisContext: (code, options) => new Script(code, options).runInThisContext(options),
  /** @type {(code: string, sandbox: object, options?: any) => any} */
  runInContext: (code, sandbox, options) => new Script(code, options).runInContext(sandbox, options),
  /** @type {(code: string, sandbox?: object, options?: any) => any} */
  runInNewContext: (code, sandbox, options) => new Script(code, options).runInNewContext(sandbox, options),
  /** @param {string} code @param {string[]} [parameters] @param {{ parsingContext?: object }} [options] @returns {Function} */
  compileFunction(code, parameters = [], options) {
    const source = sourceOf(typed(code, "string", "code"), { filename: "", ...options });
    const context = options?.parsingContext && contextOf(options.parsingContext);
    return context ? context.enter(() => context.compile(...source, parameters)) : compile(...source, parameters);
  },
};
