// Compiling, validating and linking, and what each does with bad input.
"use strict";
const assert = require("node:assert/strict");
const { i32, i64, op, limits, signature, bytes, compile, instantiate } = require("./support/binary.js");
const { Module, Instance, Memory, CompileError, LinkError, RuntimeError } = WebAssembly;

const adder = {
  types: [signature([i32, i32], [i32])],
  imports: [["é", "function", 0]],
  functions: [["add", 0, op.get(0), op.get(1), op.add]],
  exports: [["0", "function", 1]],
  custom: [
    ["note", [1]],
    ["other", [2]],
    ["note", [3, 4]],
  ],
};
const [good, imports] = [bytes(adder), { env: { é() {} } }];

assert.equal(String(WebAssembly), "[object WebAssembly]");
assert.deepEqual(Module.imports(compile(adder)), [{ module: "env", name: "é", kind: "function" }]);
assert.deepEqual(Module.exports(compile(adder)), [
  { name: "add", kind: "function" },
  { name: "0", kind: "function" },
]);
assert.deepEqual(
  Module.customSections(compile(adder), "note").map((data) => [...new Uint8Array(data)]),
  [[1], [3, 4]],
);

const { exports: made } = new Instance(new Module(good.buffer), imports);
assert.ok(Object.isFrozen(made) && Object.getPrototypeOf(made) === null);
assert.deepEqual([made.add.name, made.add.length, made[0]], ["1", 2, made.add]);
assert.throws(() => new made.add(), TypeError);
assert.ok(WebAssembly.validate(Uint8Array.of(9, ...good).subarray(1)));

const illTyped = bytes({ types: [signature([], [i32])], functions: [["f", 0]] });
for (const bad of [new Uint8Array(), good.subarray(0, -1), new TextEncoder().encode("<!DOCTYPE html>"), illTyped]) {
  assert.equal(WebAssembly.validate(bad), false);
  assert.throws(() => new Module(bad), CompileError);
}
for (const wrong of [undefined, "text", [...good]]) assert.throws(() => new Module(wrong), TypeError);
assert.throws(() => Module(good), TypeError);

assert.throws(() => new Instance(compile(adder)), TypeError);
assert.throws(() => new Instance(compile(adder), {}), TypeError);
assert.throws(() => instantiate(adder, { é: 1 }), { name: "LinkError", message: /"env" "é"/ });
const nullary = instantiate({ types: [signature([])], functions: [["f", 0]] }).f;
assert.throws(() => instantiate(adder, { é: nullary }), LinkError);
assert.throws(
  () => instantiate({ imports: [["m", "memory", limits(2)]] }, { m: new Memory({ initial: 1 }) }),
  LinkError,
);
assert.throws(() => instantiate({ imports: [["g", "global", [i64, 0]]] }, { g: 1 }), LinkError);
assert.throws(() => instantiate({ imports: [["g", "global", [i32, 1]]] }, { g: 1 }), LinkError);
assert.throws(() => instantiate({ memories: [limits(0)], data: "x" }), RuntimeError);
assert.throws(
  () => instantiate({ types: [signature([])], functions: [["f", 0, op.unreachable]], start: 0 }),
  RuntimeError,
);
assert.equal(String(new LinkError("why")), "LinkError: why");
assert.ok(new (class extends Module {})(good) instanceof Module);

process.exitCode = 1;
(async () => {
  const changing = good.slice();
  const pending = WebAssembly.compile(changing);
  changing.fill(0);
  assert.equal((await WebAssembly.instantiate(await pending, imports)).exports.add(2, 3), 5);
  const { module, instance } = await WebAssembly.instantiate(good, imports);
  assert.ok(module instanceof Module && instance instanceof Instance);
  await assert.rejects(WebAssembly.compile(illTyped), CompileError);
  await assert.rejects(WebAssembly.compile(), TypeError);
  await assert.rejects(WebAssembly.instantiate(good, { env: {} }), LinkError);
  const inOtherRealm =
    "WebAssembly.instantiate(good, imports).then((made) => made.instance.exports.add instanceof Function)";
  assert.ok(await require("node:vm").runInNewContext(inOtherRealm, { good, imports }));
  process.exitCode = 0;
})();
