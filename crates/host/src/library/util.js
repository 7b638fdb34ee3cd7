// Odds and ends for library authors.
"use strict";
const { classOf } = natives("introspection");

const PROMISIFIED = Symbol.for("nodejs.util.promisify.custom");

function promisify(original) {
  return (
    original[PROMISIFIED] ??
    function (...values) {
      return new Promise((resolve, reject) => original.call(this, ...values, (error, value) => (error ? reject(error) : resolve(value))));
    }
  );
}
promisify.custom = PROMISIFIED;

function deprecate(original, message) {
  let hasWarned = false;
  return function (...values) {
    if (!hasWarned) builtin("process").emitWarning(message, "DeprecationWarning");
    hasWarned = true;
    return new.target ? Reflect.construct(original, values, new.target) : original.apply(this, values);
  };
}

const enumerableKeys = (object) => Reflect.ownKeys(object).filter((key) => ({}).propertyIsEnumerable.call(object, key));

/** `assumed` has the pairs being compared further out. */
function areEqual(left, right, assumed) {
  if (Object.is(left, right)) return true;
  if (typeof left !== "object" || typeof right !== "object" || left === null || right === null) return false;
  if (Object.getPrototypeOf(left) !== Object.getPrototypeOf(right) || classOf(left) !== classOf(right)) return false;
  if (assumed.some(([a, b]) => a === left && b === right)) return true;
  const inner = [...assumed, [left, right]];
  const equal = (a, b) => areEqual(a, b, inner);
  const keys = enumerableKeys(left);
  if (keys.length !== enumerableKeys(right).length) return false;
  if (!keys.every((key) => Object.hasOwn(right, key) && equal(left[key], right[key]))) return false;
  if (Array.isArray(left)) return left.length === right.length;
  if (left instanceof Map || left instanceof Set) {
    const unmatched = [...right];
    const claim = (item) => {
      const index = unmatched.findIndex((other) => equal(item, other));
      return index >= 0 && unmatched.splice(index, 1);
    };
    return left.size === right.size && [...left].every(claim);
  }
  if (left instanceof RegExp || left instanceof Error) return `${left}` === `${right}`;
  if (left instanceof ArrayBuffer) return equal(new Uint8Array(left), new Uint8Array(right));
  return classOf(left) === undefined || left.valueOf() === left || Object.is(left.valueOf(), right.valueOf());
}

const is = (name) => (value) => classOf(value) === name;

return {
  ...builtin("internal/text"),
  format: builtin("internal/format"),
  inspect: builtin("internal/inspect"),
  promisify,
  deprecate,
  isDeepStrictEqual: (left, right) => areEqual(left, right, []),
  inherits(constructor, parent) {
    Object.defineProperty(constructor, "super_", { value: parent, writable: true, configurable: true });
    Object.setPrototypeOf(constructor.prototype, parent.prototype);
  },
  types: { isDate: is("Date"), isMap: is("Map"), isNativeError: is("Error"), isPromise: is("Promise"), isRegExp: is("RegExp"), isSet: is("Set") },
};
