// Runs the case that its argument names. Each needs flags of its own, so the command's tests start it.
"use strict";
const assert = require("node:assert/strict");
const { i32, funcref, externref, op, limits, signature, compile, instantiate } = require("./binary.js");
const { Instance, Memory, Table, Global } = WebAssembly;

const spinner = {
  types: [signature([])],
  functions: [["spin", 0, op.block(), op.tryCatchAll(op.loop(op.branch(0))), op.end]],
};
const grower = (pages) => ({
  types: [signature([i32], [i32])],
  memories: [limits(pages)],
  tables: [[funcref, limits(0)]],
  functions: [
    ["grow", 0, op.get(0), op.memoryGrow],
    ["growTable", 0, op.nullFunction, op.get(0), op.tableGrow],
    ["load", 0, op.get(0), op.load],
  ],
  exports: [["memory", "memory", 0]],
});

const cases = {
  grow: () => assert.equal(instantiate(grower(1)).grow(1), 1),
  spin: () => instantiate(spinner).spin(),
  spinAtStart: () => instantiate({ ...spinner, start: 0 }),

  recursion() {
    const types = [signature([])];
    const { forever } = instantiate({ types, functions: [["forever", 0, op.call(0)]] });
    const relay = (f) =>
      instantiate({ types, imports: [["f", "function", 0]], functions: [["g", 0, op.call(0)]] }, { f }).g;
    const [viaScript, idle] = [relay(() => viaScript()), relay(() => {})];
    const fromDeepScript = () => (idle(), [0].map(fromDeepScript));
    for (const endless of [forever, viaScript, fromDeepScript]) assert.throws(endless, RangeError);
    assert.equal(idle(), undefined);
  },

  nestedTimeout() {
    const { spin } = instantiate(spinner);
    const { grow } = instantiate(grower(1));
    for (const pages of [1, 2]) {
      assert.throws(() => require("node:vm").runInNewContext("spin()", { spin }, { timeout: 20 }), /timed out/);
      assert.equal(grow(1), pages);
    }
  },

  // These two run in a heap of 32 MB.
  refused() {
    const { grow, growTable, memory } = instantiate(grower(1));
    assert.deepEqual([grow(1000), growTable(9e6), grow(100)], [-1, -1, 1]);
    for (const tooMuch of [
      () => memory.grow(1000),
      () => new Memory({ initial: 1000 }),
      () => instantiate(grower(1000)),
    ]) {
      assert.throws(tooMuch, RangeError);
    }
    while (grow(1) > 0);
    assert.ok(memory.buffer.byteLength <= 32 << 20);
  },

  freed() {
    const [module, survivor] = [compile(grower(64)), instantiate(grower(1))];
    const onlyBytes = new Uint8Array(instantiate(grower(1)).memory.buffer).fill(7);
    for (let i = 0; i < 100; i++) {
      const { load } = new Instance(module).exports;
      assert.throws(() => load(-1), WebAssembly.RuntimeError);
    }
    // Each import refers back to its instance.
    const holder = compile({ types: [signature([])], imports: [["f", "function", 0]], functions: [["g", 0]] });
    for (let i = 0; i < 100; i++) {
      const load = [new Uint8Array(4 << 20)];
      load.push(new Instance(holder, { env: { f: () => load } }));
    }
    const { take } = instantiate({ types: [signature([externref])], functions: [["take", 0]] });
    for (let i = 0; i < 100; i++) take(new Uint8Array(4 << 20));
    assert.deepEqual([survivor.grow(1), onlyBytes.at(-1)], [1, 7]);
  },

  // So much is thrown away in the middle that what comes after it is in another store.
  linkedAcrossStores() {
    const old = instantiate(grower(1));
    const early = {
      memory: new Memory({ initial: 1 }),
      table: new Table({ element: "anyfunc", initial: 1 }, old.grow),
    };
    const view = new Int32Array(early.memory.buffer).fill(6);
    for (let i = 0; i < 100; i++) new Table({ element: "anyfunc", initial: 100_000 });
    const counter = new Global({ value: "i32", mutable: true }, 3);
    const user = {
      types: [signature([i32], [i32])],
      imports: [
        ["memory", "memory", limits(1)],
        ["table", "table", [funcref, limits(1)]],
        ["counter", "global", [i32, 1]],
      ],
      functions: [
        ["sum", 0, op.get(0), op.constant(0), op.callIndirect(0), op.get(0), op.load, op.add, op.getGlobal(0), op.add],
      ],
    };
    assert.deepEqual(
      [instantiate(user, { ...early, counter }).sum(0), view[0], early.table.get(0)],
      [1 + 6 + 3, 6, old.grow],
    );
    const late = {
      table: new Table({ element: "anyfunc", initial: 1 }, old.grow),
      counter: new Global({ value: "i32", mutable: true }, 4),
    };
    assert.equal(instantiate(user, { memory: old.memory, ...late }).sum(0), 1 + 0 + 4);
  },
};

cases[process.argv[2]]();
console.log("done");
