// A variable's register stands for its value only while nothing assigns the variable.

const assert = require("assert");

function operands(a) {
  return [a + (a = 10), a, a++ + a, [a, (a = 1), a].join(), `${a}${++a}${a}`].join(" ");
}
assert.strictEqual(operands(1), "11 10 21 11,1,1 122");

function callParts(f, o) {
  const first = f((f = null));
  return first + o.m((o = null));
}
assert.strictEqual(callParts(() => "f", { id: "o", m() { return this.id; } }), "fo");

function storeParts(o, k) {
  const original = o;
  o[k] = ((o = null), (k = "other"), 1);
  return original.key;
}
assert.strictEqual(storeParts({}, "key"), 1);

function partialWrites(x) {
  x = { a: 1, [x]: x };
  x = [...[x.old], x.a];
  x = 0 || x.join();
  return x;
}
assert.strictEqual(partialWrites("old"), "old,1");

function failedAssignment(x) {
  try {
    x = x && null.property;
  } catch {}
  try {
    x = { a: 1, ...null.property };
  } catch {}
  return x;
}
assert.strictEqual(failedAssignment(7), 7);

function selfUpdate(x) {
  x = x++;
  x += (x = 100);
  return x;
}
assert.strictEqual(selfUpdate(3), 103);

function sourceOverwritten(x, y) {
  ({ a: x, b: y } = x);
  [x, y] = [y, x];
  return x + y;
}
assert.strictEqual(sourceOverwritten({ a: "a", b: "b" }), "ba");

function discriminant(x) {
  switch (x) {
    case (x = 2): return "changed";
    case 1: return "kept";
  }
}
assert.strictEqual(discriminant(1), "kept");

function lateParameters(a, b, c, d, e, f, g, h, i, a) {
  return [a, h, i].join();
}
assert.strictEqual(lateParameters(0, 1, 2, 3, 4, 5, 6, 7, 8, 9), "9,7,8");
assert.strictEqual(((a = 1, b = a + 1, ...rest) => [a, b, rest.length].join())(undefined, undefined, 0), "1,2,1");

const items = Array.from({ length: 1000 }, (_, index) => index);
const spelt = items.map((index) => `id(${index})`).join();
const id = (value) => value;
assert.strictEqual(eval(`[${spelt},,...[1],,]`).length, 1003);
assert.strictEqual(eval(`Math.max(${spelt})`), 999);
assert.strictEqual(Object.values(eval(`({${items.map((index) => `k${index}: id(${index})`)}})`)).join(), items.join());
