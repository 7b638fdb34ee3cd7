// Maps and sets keep their order, and their iterators their place, while tables grow, shrink and are cleared.
const assert = require("assert");

const keys = new Map([[-0, "zero"], [NaN, "nan"], [2 ** 31, "big"], [10n ** 30n, "bigint"], ["ab".repeat(20), "text"]]);
const lookups = [0, 0 / 0, 2 ** 30 * 2, 10n ** 30n, "abab".repeat(10), {}].map(key => keys.get(key));
assert.deepStrictEqual(lookups, ["zero", "nan", "big", "bigint", "text", undefined]);
assert(Object.is(keys.keys().next().value, 0));

const set = new Set(Array.from({ length: 200 }, (_, index) => index));
const cursor = set.values();
for (let index = 0; index < 100; index++) cursor.next();
for (let index = 0; index < 200; index++) if (index % 50) set.delete(index);
assert.strictEqual(cursor.next().value, 100);
for (let index = 200; index < 300; index++) set.add(index);
assert.deepStrictEqual([cursor.next().value, cursor.next().value], [150, 200]);
set.clear();
set.add("after");
assert.deepStrictEqual([...cursor], ["after"]);

const recent = new Map();
for (let index = 0; index < 300; index++) {
  recent.set({ index }, [index]);
  if (recent.size > 3) recent.delete(recent.keys().next().value);
}
assert.deepStrictEqual([...recent.values()].flat(), [297, 298, 299]);

const successors = new WeakMap();
let first = { index: 100 };
for (let index = 99; index >= 0; index--) {
  const next = first;
  successors.set((first = { index }), next).set({}, "garbage");
}
let count = 0;
for (let key = first; key; key = successors.get(key)) assert.strictEqual(key.index, count++);
assert.strictEqual(count, 101);
assert.throws(() => successors.set(Symbol.for("registered"), 1), TypeError);
