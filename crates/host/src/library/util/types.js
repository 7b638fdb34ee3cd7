// What kind of object a value is, by its internal slots.
"use strict";
const { classOf, unbox } = natives("introspection");

/** @type {(value: any) => string | undefined} */
const tagOf = (value) => value?.[Symbol.toStringTag];
/** @type {(value: unknown, pattern: RegExp) => boolean} */
const isFunctionLike = (value, pattern) => typeof value === "function" && pattern.test(tagOf(value));

/** @type {Record<string, (value: unknown) => boolean>} */
const types = {
  isAnyArrayBuffer: (value) => classOf(value) === "ArrayBuffer",
  isArrayBuffer: (value) => classOf(value) === "ArrayBuffer" && tagOf(value) !== "SharedArrayBuffer",
  isSharedArrayBuffer: (value) => classOf(value) === "ArrayBuffer" && tagOf(value) === "SharedArrayBuffer",
  isArrayBufferView: ArrayBuffer.isView,
  isAsyncFunction: (value) => isFunctionLike(value, /^Async/),
  isGeneratorFunction: (value) => isFunctionLike(value, /GeneratorFunction$/),
  isGeneratorObject: (value) => /Generator$/.test(classOf(value)),
  isBoxedPrimitive: (value) => unbox(value) !== undefined,
  // Nothing here makes such objects.
  isExternal: () => false,
  isKeyObject: () => false,
  isCryptoKey: () => false,
};
for (const kind of [
  "Date",
  "Map",
  "Set",
  "WeakMap",
  "WeakSet",
  "Promise",
  "Proxy",
  "RegExp",
  "DataView",
  "TypedArray",
  "Map Iterator",
  "Set Iterator",
]) {
  types[`is${kind.replace(" ", "")}`] = (value) => classOf(value) === kind;
}
for (const [name, kind] of Object.entries({
  NativeError: "Error",
  ArgumentsObject: "Arguments",
  ModuleNamespaceObject: "Module",
})) {
  types[`is${name}`] = (value) => classOf(value) === kind;
}
for (const name of ["Number", "String", "Boolean", "Symbol", "BigInt"])
  types[`is${name}Object`] = (value) => typeof unbox(value) === name.toLowerCase();
for (const name of "Int8 Uint8 Uint8Clamped Int16 Uint16 Int32 Uint32 Float16 Float32 Float64 BigInt64 BigUint64".split(
  " ",
)) {
  types[`is${name}Array`] = (value) => ArrayBuffer.isView(value) && tagOf(value) === `${name}Array`;
}
return types;
