// Errors with Node's codes, and the checks of arguments that throw them.
"use strict";

/** @type {(Class: ErrorConstructor, code: string, message: string, facts?: object) => Error} */
const coded = (Class, code, message, facts) => Object.assign(new Class(message), { code }, facts);

/** @type {(value: unknown) => string} */
const show = (value) => builtin("internal/inspect")(value, { depth: 0 });

/** @type {(value: any) => string} */
function describe(value) {
  if (value === null || value === undefined) return `${value}`;
  if (typeof value === "function") return `function ${value.name}`;
  if (typeof value === "object")
    return value.constructor?.name ? `an instance of ${value.constructor.name}` : show(value);
  return `type ${typeof value} (${show(typeof value === "string" && value.length > 28 ? `${value.slice(0, 25)}...` : value)})`;
}

/** @type {(name: string, expected: string, value: unknown) => TypeError} */
const badType = (name, expected, value) =>
  coded(TypeError, "ERR_INVALID_ARG_TYPE", `The "${name}" argument must be ${expected}. Received ${describe(value)}`);

/** @type {(name: string, value: unknown, reason?: string) => TypeError} */
const badValue = (name, value, reason = "is invalid") =>
  coded(TypeError, "ERR_INVALID_ARG_VALUE", `The argument '${name}' ${reason}. Received ${show(value)}`);

/** @type {(name: string, range: string, value: unknown) => RangeError} */
const outOfRange = (name, range, value) =>
  coded(
    RangeError,
    "ERR_OUT_OF_RANGE",
    `The value of "${name}" is out of range. It must be ${range}. Received ${show(value)}`,
  );

/** @type {<T>(value: T, type: string, name: string) => T} */
function typed(value, type, name) {
  if (typeof value !== type || value === null) throw badType(name, `of type ${type}`, value);
  return value;
}

/** @type {(value: any, name: string, least?: number, most?: number) => number} */
function integer(value, name, least = 0, most = Number.MAX_SAFE_INTEGER) {
  if (!Number.isInteger(typed(value, "number", name))) throw outOfRange(name, "an integer", value);
  if (value < least || value > most) throw outOfRange(name, `>= ${least} && <= ${most}`, value);
  return value;
}

class AbortError extends Error {
  /** @param {AbortSignal} [signal] */
  constructor(signal) {
    super("The operation was aborted", signal && { cause: signal.reason });
    this.code = "ABORT_ERR";
    this.name = "AbortError";
  }
}

/**
 * Calls `listener` once the signal, if there is one, is aborted: at once if it already is. Returns how to cancel that.
 * @type {(signal: AbortSignal | undefined, listener: (error: AbortError) => void) => () => void}
 */
function whenAborted(signal, listener) {
  const abort = () => listener(new AbortError(signal));
  if (signal?.aborted) abort();
  else signal?.addEventListener("abort", abort, { once: true });
  return () => signal?.removeEventListener("abort", abort);
}

/** @type {(name: string) => Error} */
const unsupported = (name) => coded(Error, "ERR_NOT_SUPPORTED", `${name} is not supported by propfan`);

const LEGACY_CODES = {
  __proto__: null,
  IndexSizeError: 1,
  InvalidCharacterError: 5,
  NotFoundError: 8,
  NotSupportedError: 9,
  InvalidStateError: 11,
  SyntaxError: 12,
  TypeMismatchError: 17,
  SecurityError: 18,
  NetworkError: 19,
  AbortError: 20,
  QuotaExceededError: 22,
  TimeoutError: 23,
  DataCloneError: 25,
};

class DOMException extends Error {
  #name;
  #message;

  /** @param {string} [message] @param {string | { name?: string, cause?: unknown }} [options] */
  constructor(message = "", options = "Error") {
    super(undefined, options);
    this.#name = `${typeof options === "object" ? (options?.name ?? "Error") : options}`;
    this.#message = `${message}`;
    Error.captureStackTrace(this, new.target);
  }

  /** @returns {string} */
  get name() {
    return #name in this ? this.#name : "Error";
  }
  /** @returns {string} */
  get message() {
    return #message in this ? this.#message : "";
  }
  /** @returns {number} */
  get code() {
    return LEGACY_CODES[this.name] ?? 0;
  }
}

/**
 * Defines enumerable properties whose values are made when first read.
 * @type {<T extends object>(object: T, makers: Record<string, () => unknown>) => T}
 */
function lazily(object, makers) {
  for (const key in makers) {
    let value;
    const set = function (given) {
      if (this === object) value = given;
      else Object.defineProperty(this, key, { value: given, writable: true, enumerable: true, configurable: true });
    };
    Object.defineProperty(object, key, {
      get: () => (value ??= makers[key]()),
      set,
      enumerable: true,
      configurable: true,
    });
  }
  return object;
}

/** @type {(name: string) => Function} What stands in for a function or class that is missing. */
const absent = (name) =>
  function () {
    throw unsupported(name);
  };

/** @type {(module: string, names: string) => Record<string, Function>} */
const absentMembers = (module, names) =>
  Object.fromEntries(names.split(/\s+/).map((name) => [name, absent(`${module}.${name}`)]));

/** @type {<T extends Function>(Class: T) => T} A class that may also be called without `new`, as older code does. */
function callable(Class) {
  const proxy = new Proxy(Class, { apply: (_, __, values) => new Class(...values) });
  return (Class.prototype.constructor = proxy);
}

return {
  coded,
  badType,
  badValue,
  outOfRange,
  typed,
  integer,
  AbortError,
  whenAborted,
  unsupported,
  absentMembers,
  DOMException,
  lazily,
  callable,
};
