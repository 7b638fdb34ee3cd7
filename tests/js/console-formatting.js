// How the console shows values.
class Point {
  x = 1;
  get y() {}
}
const cycle = { name: "loop" };
cycle.self = cycle;
const quiet = (error) => Object.assign(error, { stack: `${error}` });

console.log(1, -0, 2n, "text", null, undefined, Symbol("s"), [`it's`, "a\nb"], [, , 1, , ]);
console.log("%s is %d%% %j %o", "it", "50", { a: [1] }, "b", "extra");
console.log({ a: { b: { c: { d: 1 } } }, "not-a-name": [[[[]]]], [Symbol("key")]: 1 });
console.log({ get a() {}, set b(_) {} }, new Point(), Point, class extends Point {}, () => {}, async function* named() {});
console.log(cycle, Object.create(null), Object(1), Object("s"), new Date(0), /a/g);
console.log(new Map([[{}, new Set([1])]]), new Map(), new WeakSet(), Promise.resolve(4), new Promise(() => {}));
console.log(new Uint8Array(3), Buffer.from("hé"), Object.assign([1], { extra: true }));
console.log(quiet(Object.assign(new RangeError("far"), { code: 7 })));
console.log(Array.from({ length: 120 }, (_, index) => index * index));
console.log("the quick brown fox jumps over the lazy dog and runs far away".split(" "));
for (let length = 56; length < 64; length++) console.log({ key: "x".repeat(length), n: 1 });
console.group("group");
console.log({ long: "y".repeat(70), nested: { list: [1, 2, { deep: true }] } });
console.groupEnd();
console.count();
