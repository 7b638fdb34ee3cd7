// Array methods give the same results on their shortcuts as by the specification's steps.
const assert = require("assert");

const show = list => Array.from({ length: list.length }, (_, k) => (k in list ? String(list[k]) : "_")).join();
const calls = [
  ["push", 7, 8], ["pop"], ["shift"], ["unshift", 0.5], ["splice", 1, 2, "x"], ["splice", -1, 0, {}, 2], ["reverse"],
  ["fill", 1.5, 1, -1], ["copyWithin", 1, 0, 3], ["sort"], ["sort", (a, b) => b - a], ["slice", 1, -1], ["join", "-"],
  ["indexOf", undefined], ["lastIndexOf", 3, -2], ["includes", undefined], ["includes", NaN], ["at", -1],
  ["with", 0, 9], ["toSpliced", 1, 1, 4, 5], ["toSorted"], ["map", x => x * 2], ["filter", x => x > 2],
];
for (const [name, ...rest] of calls) {
  const plain = [3, , 10, undefined, 2], generic = { ...plain, length: plain.length };
  const [fast, slow] = [plain, generic].map(list => Array.prototype[name].apply(list, rest));
  const text = result => (typeof result === "object" ? show(result) : result);
  assert.deepStrictEqual([name, text(fast), show(plain)], [name, text(slow), show(generic)]);
}
assert.strictEqual(show([3, , 10, undefined, 2].sort()), "10,2,3,undefined,_");
assert.strictEqual(show([1, , 2].concat(3, [, 4], [[5]])), "1,_,2,3,_,4,5");

// An argument's conversion may change the array under the method.
const shrinking = [1, 2, 3, 4];
assert.strictEqual(show(shrinking.slice({ valueOf: () => ((shrinking.length = 2), 1) })), "2,_,_");

const records = Array.from({ length: 100 }, (_, id) => ({ id, group: (id * 7) % 5 }));
const rank = ({ id, group }) => group * 100 + id;
assert(records.toSorted((a, b) => a.group - b.group).every((record, k, all) => !k || rank(all[k - 1]) < rank(record)));
let turn = 0;
assert.strictEqual(new Set(records.toSorted(() => (turn++ % 3) - 1)).size, 100);

const sparse = [];
sparse[2 ** 32 - 2] = "a";
sparse[2 ** 31] = "b";
assert.deepStrictEqual([sparse.indexOf("b"), sparse.includes("c"), sparse.sort()[1]], [2 ** 31, false, "b"]);

const cyclic = [1];
cyclic.push(cyclic, 2);
assert.strictEqual(String(cyclic), "1,,2");

class Tagged extends Array {}
assert(Tagged.of(1, 2).map(x => x).concat([3]).slice(1) instanceof Tagged);
assert.throws(() => [].reduce((a, b) => a + b), TypeError);
assert.throws(() => Object.freeze([1]).push(2), TypeError);

function tail(first) {
  first = "changed";
  return Array.prototype.slice.call(arguments, 0, 2);
}
assert.deepStrictEqual([tail(1, 2, 3), [].slice.call({ 0: "a", 1: "b", length: 2 }, 1)], [["changed", 2], ["b"]]);
