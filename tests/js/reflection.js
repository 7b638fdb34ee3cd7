// Enumeration, proxies and iterator helpers take their observable steps in the specified order.
const assert = require("assert");

const changing = { get a() { delete this.b; this.c = 4; this.d = 5; return 1; }, b: 2, c: 3 };
assert.deepStrictEqual(Object.entries(changing), [["a", 1], ["c", 4]]);

const traps = [];
const spy = new Proxy({ x: 1 }, new Proxy({}, { get: (_, name) => void traps.push(name) }));
assert.deepStrictEqual(Object.assign({}, spy), { x: 1 });
assert.deepStrictEqual(traps, ["ownKeys", "getOwnPropertyDescriptor", "get"]);
assert.throws(() => new Proxy(Object.freeze({ x: 1 }), { get: () => 2 }).x, TypeError);
assert.throws(() => Reflect.ownKeys(new Proxy(Object.seal({ x: 1 }), { ownKeys: () => [] })), TypeError);

const bound = function sum(a, b) { return this.base + a + b; }.bind({ base: 1 }, 2);
assert.deepStrictEqual([bound.name, bound.length, bound(3)], ["bound sum", 1, 6]);

const closed = [];
function* count(name) {
  try { for (let n = 0; ; n++) yield n; } finally { closed.push(name); }
}
assert.deepStrictEqual(count("outer").drop(1).flatMap(() => count("inner")).take(2).toArray(), [0, 1]);
assert.deepStrictEqual([...Iterator.zip([count("zipped"), ["a"]])], [[0, "a"]]);
assert.deepStrictEqual(closed, ["inner", "outer", "zipped"]);

let returns = 0;
const reentered = Iterator.prototype.map.call({ return() { returns++; return reentered.return(); } }, x => x);
assert.deepStrictEqual([reentered.return().done, returns], [true, 1]);
