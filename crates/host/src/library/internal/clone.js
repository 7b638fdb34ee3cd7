// Structured cloning: https://html.spec.whatwg.org/multipage/structured-data.html
//
// A value is flattened to a list of records, the first of which is its own. A record is a kind and then its parts, in
// which another value is the index of its record. Nothing recurses, so depth is no limit.
"use strict";
const { classOf, unbox } = natives("introspection");
const { DOMException, coded } = builtin("internal/errors");

const ERRORS = { __proto__: null, EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError };

/** @type {(value: unknown) => DOMException} */
const refusal = (value) =>
  new DOMException(
    `${typeof value === "object" ? `#<${classOf(value)}>` : String(value)} could not be cloned.`,
    "DataCloneError",
  );

/** @type {(value: any, index: (value: unknown) => number, isLocal: boolean) => unknown[]} A local record need not be JSON. */
function recordOf(value, index, isLocal) {
  if (typeof value === "function" || typeof value === "symbol") throw refusal(value);
  if (typeof value === "string" || typeof value === "boolean" || value === null) return ["plain", value];
  if (typeof value !== "object") return [typeof value, Object.is(value, -0) ? "-0" : `${value}`];
  const [kind, tag] = [value === shared.env ? undefined : classOf(value), value[Symbol.toStringTag]];
  if (unbox(value) !== undefined) return ["boxed", index(unbox(value))];
  switch (kind) {
    case undefined:
    case "Arguments":
      return [
        "object",
        Array.isArray(value) ? value.length : null,
        Object.keys(value).map((key) => [key, index(value[key])]),
      ];
    case "Date":
      return [kind, `${+value}`];
    case "RegExp":
      return [kind, value.source, value.flags];
    case "Map":
      return [kind, [...value].map((entry) => entry.map(index))];
    case "Set":
      return [kind, [...value].map(index)];
    case "ArrayBuffer":
      if (value.detached) throw refusal(value);
      return isLocal ? ["plain", tag === kind ? value.slice() : value] : [kind, new Uint8Array(value).toBase64()];
    case "TypedArray":
    case "DataView":
      return [
        "view",
        !isLocal && builtin("buffer").Buffer.isBuffer(value) ? "Buffer" : tag,
        index(value.buffer),
        value.byteOffset,
        value.length ?? value.byteLength,
      ];
    case "Error":
      return [
        kind,
        `${value.name}`,
        ["message", "stack", "cause"].filter((key) => Object.hasOwn(value, key)).map((key) => [key, index(value[key])]),
      ];
    default:
      throw refusal(value);
  }
}

/** @type {(root: unknown, isLocal?: boolean) => unknown[][]} */
function flatten(root, isLocal = false) {
  const [values, indices] = [[], new Map()];
  const index = (value) => {
    if (typeof value === "object" && !indices.has(value)) indices.set(value, values.push(value) - 1);
    return typeof value === "object" ? indices.get(value) : values.push(value) - 1;
  };
  index(root);
  return Array.from(values.values(), (value) => recordOf(value, index, isLocal));
}

/** @type {(records: any[][]) => any} */
function rebuild(records) {
  const values = new Array(records.length);
  const makers = {
    plain: (value) => value,
    undefined: () => undefined,
    number: Number,
    bigint: BigInt,
    boxed: (index) => Object(at(index)),
    object: (length) => (length === null ? {} : new Array(length)),
    Date: (time) => new Date(+time),
    RegExp,
    Map: () => new Map(),
    Set: () => new Set(),
    ArrayBuffer: (text) => Uint8Array.fromBase64(text).buffer,
    view: (name, index, offset, length) =>
      name === "Buffer"
        ? builtin("buffer").Buffer.from(at(index), offset, length)
        : new globalThis[name](at(index), offset, length),
    Error: (name) => new (ERRORS[name] ?? Error)(),
  };
  const at = (index) => (values[index] ??= makers[records[index][0]](...records[index].slice(1)));
  records.forEach(([kind, first, properties], index) => {
    const value = at(index);
    if (kind === "Map") for (const [key, item] of first) value.set(at(key), at(item));
    if (kind === "Set") for (const item of first) value.add(at(item));
    if (kind !== "object" && kind !== "Error") return;
    for (const [key, item] of properties) {
      if (kind === "object" && !(key in value)) value[key] = at(item);
      else
        Object.defineProperty(value, key, {
          value: at(item),
          enumerable: kind === "object",
          writable: true,
          configurable: true,
        });
    }
  });
  return values[0];
}

/** @type {<T>(value: T, options?: { transfer?: ArrayBuffer[] }) => T} */
function structuredClone(value, options) {
  if (arguments.length === 0) throw coded(TypeError, "ERR_MISSING_ARGS", 'The "value" argument must be specified');
  const copy = rebuild(flatten(value, true));
  for (const buffer of options?.transfer ?? []) buffer.transfer(0);
  return copy;
}
return { structuredClone, flatten, rebuild };
