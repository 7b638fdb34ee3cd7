// `structuredClone`: https://html.spec.whatwg.org/multipage/structured-data.html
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

/** @type {(value: any, clone: (value: any) => any) => [object, (() => void)?]} A copy, and how to give it its contents. */
function shell(value, clone) {
  const filled = (copy, fill) => [copy, () => fill(copy)];
  const define = (copy, key, enumerable) =>
    Object.defineProperty(copy, key, { value: clone(value[key]), enumerable, writable: true, configurable: true });
  const primitive = unbox(value);
  if (primitive !== undefined) return [Object(clone(primitive))];
  switch (classOf(value)) {
    case undefined:
    case "Arguments":
      return filled(Array.isArray(value) ? new Array(value.length) : {}, (copy) => {
        for (const key of Object.keys(value)) key in copy ? define(copy, key, true) : (copy[key] = clone(value[key]));
      });
    case "Date":
      return [new Date(value)];
    case "RegExp":
      return [new RegExp(value.source, value.flags)];
    case "Map":
      return filled(new Map(), (copy) => value.forEach((item, key) => copy.set(clone(key), clone(item))));
    case "Set":
      return filled(new Set(), (copy) => value.forEach((item) => copy.add(clone(item))));
    case "ArrayBuffer":
      if (value.detached) throw refusal(value);
      return [value[Symbol.toStringTag] === "SharedArrayBuffer" ? value : value.slice()];
    case "TypedArray":
    case "DataView":
      return [
        new globalThis[value[Symbol.toStringTag]](
          clone(value.buffer),
          value.byteOffset,
          value.length ?? value.byteLength,
        ),
      ];
    case "Error":
      return filled(new (ERRORS[value.name] ?? Error)(value.message), (copy) =>
        ["stack", "cause"].forEach((key) => key in value && define(copy, key, false)),
      );
    default:
      throw refusal(value);
  }
}

/** @type {<T>(root: T, options?: { transfer?: ArrayBuffer[] }) => T} */
function structuredClone(root, options) {
  if (arguments.length === 0) throw coded(TypeError, "ERR_MISSING_ARGS", 'The "value" argument must be specified');
  const [copies, unfilled] = [new Map(), []];
  const clone = (value) => {
    if (typeof value === "function" || typeof value === "symbol") throw refusal(value);
    if (typeof value !== "object" || value === null) return value;
    if (copies.has(value)) return copies.get(value);
    const [copy, fill] = shell(value, clone);
    copies.set(value, copy);
    if (fill) unfilled.push(fill);
    return copy;
  };
  const result = clone(root);
  for (const fill of unfilled) fill();
  for (const buffer of options?.transfer ?? []) buffer.transfer(0);
  return result;
}
return { structuredClone };
