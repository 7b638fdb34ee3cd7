// Odds and ends for library authors.
"use strict";
const { typed, coded, badValue, lazily } = builtin("internal/errors");

const PROMISIFIED = Symbol.for("nodejs.util.promisify.custom");

/** @type {(original: Function) => Function} */
function promisify(original) {
  if (typed(original, "function", "original")[PROMISIFIED]) return original[PROMISIFIED];
  function promisified(...values) {
    return new Promise((resolve, reject) =>
      original.call(this, ...values, (error, value) => (error ? reject(error) : resolve(value))),
    );
  }
  const { name, length } = Object.getOwnPropertyDescriptors(original);
  return Object.defineProperties(Object.assign(promisified, original), {
    ...(name && { name }),
    ...(length && { length }),
    [PROMISIFIED]: { value: promisified },
  });
}
promisify.custom = PROMISIFIED;

/** @type {(original: Function) => Function} */
function callbackify(original) {
  typed(original, "function", "original");
  return function (...values) {
    const [callback, { nextTick }] = [typed(values.pop(), "function", "last argument").bind(this), builtin("process")];
    const falsy = (reason) =>
      coded(Error, "ERR_FALSY_VALUE_REJECTION", "Promise was rejected with falsy value", { reason });
    original.apply(this, values).then(
      (value) => nextTick(callback, null, value),
      (reason) => nextTick(callback, reason || falsy(reason)),
    );
  };
}

/** @type {(original: Function, message: string, code?: string) => Function} */
function deprecate(original, message, code) {
  let hasWarned = false;
  function deprecated(...values) {
    if (!hasWarned) builtin("process").emitWarning(message, "DeprecationWarning", code);
    hasWarned = true;
    return new.target ? Reflect.construct(original, values, new.target) : original.apply(this, values);
  }
  if (original.prototype) deprecated.prototype = original.prototype;
  return Object.setPrototypeOf(deprecated, original);
}

/** @type {(section: string) => Function} */
function debuglog(section) {
  const { env, pid } = builtin("process");
  const matches = (pattern) => new RegExp(`^${pattern.split("*").map(RegExp.escape).join(".*")}$`, "i").test(section);
  const enabled = env.NODE_DEBUG?.split(",").some(matches) ?? false;
  return Object.assign(
    (...values) =>
      void (enabled && builtin("console").error(`${section.toUpperCase()} ${pid}: ${util.format(...values)}`)),
    { enabled },
  );
}

/** @type {(format: string | string[], text: string, options?: { validateStream?: boolean, stream?: object }) => string} */
function styleText(format, text, { validateStream = true, stream = builtin("process").stdout } = {}) {
  const { colors, paint, wantsColor } = builtin("internal/styles");
  const names = [format].flat().filter((name) => name !== "none");
  for (const name of names)
    if (!(name in colors)) throw badValue("format", name, `must be one of: ${Object.keys(colors).join(", ")}`);
  typed(text, "string", "text");
  const reopen = (inner, name) =>
    inner.replaceAll(`\x1b[${colors[name][1]}m`, (end, at) =>
      at + end.length < inner.length ? `\x1b[${colors[name][0]}m` : end,
    );
  return validateStream && !wantsColor(stream)
    ? text
    : names.reduceRight((inner, name) => paint(reopen(inner, name), name), text);
}

/** @type {(content: string) => Record<string, string>} */
function parseEnv(content) {
  const lines = content
    .replaceAll("\r\n", "\n")
    .matchAll(/^[ \t]*(?:export[ \t]+)?([^\s#=]+)[ \t]*=[ \t]*(?:(["'`])([^]*?)\2|([^#\n]*))/gm);
  return Object.fromEntries(
    lines.map(([, name, quote, quoted, bare]) => [
      name,
      quote === '"' ? quoted.replaceAll("\\n", "\n") : (quoted ?? bare.trim()),
    ]),
  );
}

/** @type {(count?: number) => object[]} */
function getCallSites(count = 10) {
  const [{ prepareStackTrace, stackTraceLimit }, holder] = [Error, {}];
  Object.assign(Error, { prepareStackTrace: (_, sites) => sites, stackTraceLimit: count });
  Error.captureStackTrace(holder, getCallSites);
  const sites = holder.stack;
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  return sites.map((site) => ({
    functionName: site.getFunctionName() ?? "",
    scriptName: site.getFileName(),
    lineNumber: site.getLineNumber(),
    columnNumber: site.getColumnNumber(),
  }));
}

/** @type {() => Map<number, [string, string]>} */
const getSystemErrorMap = () =>
  new Map(
    natives("machine")
      .errors()
      .map(([number, ...words]) => [-number, words]),
  );

const util = {
  promisify,
  callbackify,
  deprecate,
  debuglog,
  debug: debuglog,
  styleText,
  parseEnv,
  getCallSites,
  getSystemErrorMap,
  /** @type {(...values: unknown[]) => string} */
  format: (...values) => builtin("internal/format")(() => ({}), values),
  /** @type {(options: object, ...values: unknown[]) => string} */
  formatWithOptions: (options, ...values) => builtin("internal/format")(() => options, values),
  /** @type {(left: unknown, right: unknown) => boolean} */
  isDeepStrictEqual: (left, right) => builtin("internal/equal")(left, right, "strict"),
  /** @type {(text: string) => string} */
  stripVTControlCharacters: (text) => builtin("internal/styles").strip(typed(text, "string", "str")),
  /** @type {(number: number) => string} */
  getSystemErrorName: (number) => getSystemErrorMap().get(number)?.[0] ?? `Unknown system error ${number}`,
  /** @type {(number: number) => string} */
  getSystemErrorMessage: (number) => getSystemErrorMap().get(number)?.[1] ?? `Unknown system error ${number}`,
  /** @type {(text: unknown) => string} */
  toUSVString: (text) => `${text}`.toWellFormed(),
  /** @type {(config?: object) => object} */
  parseArgs: (config) => builtin("internal/parse_args")(config),
  /** @type {(signal: AbortSignal) => Promise<void>} */
  aborted: (signal) => new Promise((resolve) => builtin("internal/errors").whenAborted(signal, () => resolve())),
  isArray: Array.isArray,
  _extend: Object.assign,
  /** @param {Function} constructor @param {Function} parent */
  inherits(constructor, parent) {
    typed(typed(parent, "function", "superCtor").prototype, "object", "superCtor.prototype");
    Object.defineProperty(typed(constructor, "function", "ctor"), "super_", {
      value: parent,
      writable: true,
      configurable: true,
    });
    Object.setPrototypeOf(constructor.prototype, parent.prototype);
  },
};
return lazily(util, {
  inspect: () => builtin("internal/inspect"),
  types: () => builtin("util/types"),
  TextEncoder: () => builtin("internal/text").TextEncoder,
  TextDecoder: () => builtin("internal/text").TextDecoder,
});
