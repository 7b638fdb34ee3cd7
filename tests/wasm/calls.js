// Values of every type cross the boundary in both directions, and traps become errors.
"use strict";
const assert = require("node:assert/strict");
const {
  i32,
  i64,
  f32,
  f64,
  v128,
  funcref,
  externref,
  anyref,
  op,
  signature,
  instantiate,
} = require("./support/binary.js");

// Passes its arguments to an import, and returns what that does.
function relay(types, f = (...values) => (values.length > 1 ? values : values[0])) {
  const functions = [["relay", 0, types.map((_, i) => op.get(i)), op.call(0)]];
  return instantiate({ types: [signature(types, types)], imports: [["f", "function", 0]], functions }, { f }).relay;
}

assert.deepEqual([1.9, 2 ** 31, "7", undefined].map(relay([i32])), [1, -(2 ** 31), 7, 0]);
assert.deepEqual([2n ** 63n, -1n, 2n ** 64n + 5n, "6"].map(relay([i64])), [-(2n ** 63n), -1n, 5n, 6n]);
assert.deepEqual([0.1, -0, NaN].map(relay([f32])), [Math.fround(0.1), -0, NaN]);
assert.deepEqual([0.1, -0, Infinity].map(relay([f64])), [0.1, -0, Infinity]);
assert.throws(() => relay([i64])(1), TypeError);
assert.throws(() => relay([i32])(1n), TypeError);
assert.throws(() => relay([v128])(0), TypeError);
assert.equal(relay([])(), undefined);

const many = Array.from({ length: 20 }, (_, i) => i);
assert.deepEqual(relay(many.map(() => i32))(...many), many);
assert.deepEqual(relay([i32, i64, externref], () => new Set([1, 2n, "three"]))(0, 0n, 0), [1, 2n, "three"]);
assert.throws(() => relay([i32, i32], () => [1])(), TypeError);
assert.throws(() => relay([i32, i32], () => 1)(), TypeError);

for (const same of [relay([externref]), relay([anyref])]) {
  for (const value of [null, undefined, {}, 3, -0, 2 ** 30, 1.5, "text", 1n, Symbol.iterator])
    assert.equal(same(value), value);
}
const passFunction = relay([funcref]);
assert.deepEqual([passFunction(passFunction), passFunction(null)], [passFunction, null]);
assert.throws(() => passFunction(() => {}), TypeError);

// A struct keeps its identity, and a script's value stays whole, while Wasmtime collects.
const [newStruct, castToStruct, firstField, toAny] = [
  [0xfb, 0, 0],
  [0xfb, 22, 0],
  [0xfb, 2, 0, 0],
  [0xfb, 26],
];
const boxes = instantiate({
  types: [[0x5f, 1, externref, 0], signature([externref], [anyref]), signature([externref], [externref])],
  functions: [
    ["box", 1, op.get(0), newStruct],
    ["open", 2, op.get(0), toAny, castToStruct, firstField],
  ],
});
const [same, kept] = [relay([externref]), boxes.box(many)];
for (let i = 0; i < 3000; i++) {
  assert.equal(boxes.open(boxes.box({ i })).i, i);
  if (i % 100 === 0) assert.equal(same(kept), kept);
}
assert.equal(boxes.open(kept), many);

const [splat, addLanes, lastLane] = [
  [0xfd, 17],
  [0xfd, 0xae, 1],
  [0xfd, 27, 3],
];
const { divide, stop, vectorAdd, oddNaN } = instantiate({
  types: [signature([i32, i32], [i32]), signature([], [f64])],
  functions: [
    ["divide", 0, op.get(0), op.get(1), op.divide],
    ["stop", 0, op.unreachable],
    ["vectorAdd", 0, op.get(0), splat, op.get(1), splat, addLanes, lastLane],
    ["oddNaN", 1, 0x44, Array(8).fill(0xff)],
  ],
});
assert.deepEqual([vectorAdd(3, 4), oddNaN()], [7, NaN]);
assert.throws(() => divide(1, 0), { name: "RuntimeError", message: "divide by zero" });
assert.throws(() => divide(-(2 ** 31), -1), WebAssembly.RuntimeError);
assert.throws(stop, { name: "RuntimeError", message: "unreachable" });
