// Memories, tables and globals, as scripts and instances share them.
"use strict";
const assert = require("node:assert/strict");
const { i32, i64, funcref, op, limits, signature, instantiate } = require("./support/binary.js");
const { Memory, Table, Global, RuntimeError } = WebAssembly;

const memory = new Memory({ initial: 1, maximum: 4 });
const user = instantiate(
  {
    types: [signature([i32], [i32]), signature([])],
    imports: [
      ["memory", "memory", limits(1)],
      ["look", "function", 1],
    ],
    functions: [
      ["load", 0, op.get(0), op.load],
      ["grow", 0, op.get(0), op.memoryGrow, op.call(0)],
    ],
    exports: [["memory", "memory", 0]],
    data: "A",
  },
  { memory, look: () => (lengthSeen = words.length) },
);
let [words, lengthSeen] = [new Int32Array(memory.buffer)];
assert.ok(user.memory === memory && words.buffer === memory.buffer);
words[1] = 42;
assert.deepEqual([words[0], user.load(4)], [65, 42]);
assert.throws(() => user.load(65533), { name: "RuntimeError", message: "memory access out of bounds" });
assert.throws(() => user.load(-1), RuntimeError);
assert.throws(() => memory.buffer.transfer(), TypeError);

// Code that has grown hot on a view must notice its end.
const second = () => words[1];
for (let i = 0; i < 3000; i++) assert.equal(second(), 42);
assert.deepEqual([user.grow(1), lengthSeen, second(), words.buffer.detached], [1, 0, undefined, true]);
words = new Int32Array(memory.buffer);
assert.deepEqual([words.length, words[1], user.load(65533)], [32768, 42, 0]);
assert.deepEqual([user.grow(3), words.length], [-1, 32768]);
assert.throws(() => memory.grow(3), RangeError);
assert.deepEqual([memory.grow(0), words.length, memory.grow(2), memory.buffer.byteLength], [2, 0, 2, 4 << 16]);
assert.equal(new Memory({ address: "i64", initial: 1n }).grow(1n), 1n);
for (const bad of [undefined, {}, { initial: -1 }, { initial: NaN }]) assert.throws(() => new Memory(bad), TypeError);
for (const bad of [{ initial: 2, maximum: 1 }, { initial: 65537 }]) assert.throws(() => new Memory(bad), RangeError);

const owner = instantiate({
  types: [signature([i32], [i32])],
  tables: [[funcref, limits(3, 5)]],
  globals: [[i64, 0, 0x42, 7, op.end]],
  functions: [
    ["dispatch", 0, op.constant(4), op.get(0), op.callIndirect(0)],
    ["twice", 0, op.get(0), op.get(0), op.add],
  ],
  elements: [1],
  exports: [
    ["table", "table", 0],
    ["seven", "global", 0],
  ],
});
const { table, seven } = owner;
assert.deepEqual([table.length, table.get(0), table.get(1), owner.dispatch(0)], [3, owner.twice, null, 8]);
assert.throws(() => owner.dispatch(1), RuntimeError);
table.set(1, user.load);
assert.deepEqual(
  [owner.dispatch(1), table.get(1), table.grow(2, owner.twice), owner.dispatch(4)],
  [42, user.load, 3, 8],
);
assert.throws(() => table.set(0, () => {}), TypeError);
assert.throws(() => table.get(5), RangeError);
assert.throws(() => table.grow(1), RangeError);
assert.throws(() => new Table({ element: "i32", initial: 1 }), TypeError);
assert.throws(() => new Table({ element: "anyfunc", initial: 1e8 }), RangeError);
const things = new Table({ element: "externref", initial: 1 }, memory);
assert.deepEqual([things.grow(1), things.get(0) === memory, things.get(1)], [1, true, undefined]);

assert.deepEqual(
  [seven.value, new Global({ value: "f32" }, 0.1).valueOf(), new Global({ value: "i64" }).value],
  [7n, Math.fround(0.1), 0n],
);
assert.throws(() => (seven.value = 1n), TypeError);
assert.throws(() => new Global({ value: "v128" }), TypeError);

// One instance can take its parts from several that have nothing else in common.
const counter = new Global({ value: "i32", mutable: true }, 10);
const mixed = instantiate(
  {
    types: [signature([])],
    imports: [
      ["counter", "global", [i32, 1]],
      ["step", "global", [i32, 0]],
      ["memory", "memory", limits(1)],
      ["table", "table", [funcref, limits(1)]],
    ],
    functions: [["count", 0, op.getGlobal(0), op.getGlobal(1), op.add, op.setGlobal(0)]],
    exports: [["step", "global", 1]],
    elements: [0],
  },
  { counter, step: 5, memory, table },
);
counter.value++;
mixed.count();
assert.deepEqual([counter.value, mixed.step.value, table.get(0)], [16, 5, mixed.count]);
