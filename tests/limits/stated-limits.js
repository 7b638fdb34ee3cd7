// Each limit in docs/limits.md allows what it says, and refuses more with an error that can be caught.
const assert = require("assert");
const refuses = (work, type = RangeError) => assert.throws(work, type);
const nest = (open, middle, close, depth) => open.repeat(depth) + middle + close.repeat(depth);

const depthOf = (depth) => (depth === 0 ? 0 : depthOf(depth - 1) + 1);
assert.equal(depthOf(20000), 20000);
refuses(() => depthOf(1e7));

assert.equal(Math.max.apply(null, Array(500000).fill(1)), 1);
refuses(() => Math.max.apply(null, { length: 2 ** 20 + 1 }));

assert.equal(eval(nest("(", "1", ")", 1000)), 1);
refuses(() => eval(nest("(", "1", ")", 1e6)));
for (const link of [" + x", " && x", ", x", "?.valueOf()", "; if (!x) x = 0; else x"]) {
  assert.ok(Function("x", `x${link.repeat(20000)}; return x`)(1));
}

const half = "x".repeat(2 ** 28 - 12);
assert.equal((half + half).length, 2 ** 29 - 24);
refuses(() => half + half + "x");

assert.equal(Array(2 ** 32 - 1).length, 2 ** 32 - 1);
refuses(() => Array(2 ** 32));
refuses(() => Array(2 ** 27 + 1).fill(0));

refuses(() => new ArrayBuffer(2 ** 45));
assert.equal(new ArrayBuffer(0, { maxByteLength: 2 ** 30 }).maxByteLength, 2 ** 30);
refuses(() => new ArrayBuffer(0, { maxByteLength: 2 ** 35 + 1 }));

const largest = 1n << (2n ** 24n - 1n);
for (const work of [() => largest << 1n, () => largest + largest, () => largest * 2n, () => 3n ** 11000000n]) refuses(work);
const digits = "9".repeat(1e7);
refuses(() => BigInt(digits));
refuses(() => eval(`${digits}n`), SyntaxError);
assert.ok(largest < digits && -largest > `-${digits}` && Number(`0x${digits}`) === Infinity);

assert.ok(new RegExp(nest("(", "a", ")", 255)).test("a"));
refuses(() => new RegExp(nest("(", "a", ")", 257)), SyntaxError);
assert.equal(new RegExp("()".repeat(32767)).exec("").length, 32768);
refuses(() => new RegExp("()".repeat(32768)), SyntaxError);

assert.equal(JSON.stringify(JSON.parse(nest("[", "", "]", 5000))).length, 10000);
refuses(() => JSON.parse(nest("[", "", "]", 1e6)));
let nested = [];
for (let i = 0; i < 2 ** 20; i++) nested = [nested];
refuses(() => JSON.stringify(nested));
