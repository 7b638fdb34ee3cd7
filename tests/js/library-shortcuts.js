// The library's fast paths, each at the edge where it must give way to the specification's steps.
const { strictEqual: is, deepStrictEqual: same, throws } = require("assert");

// A bound function's length and name are those that its target had when it was bound.
{
  function target(a, b, c) {}
  const bound = target.bind(null, 1), twice = target.bind().bind(null, 1, 2, 3, 4);
  Object.defineProperty(target, "name", { value: "renamed" });
  Object.setPrototypeOf(target, Array.prototype);
  same([bound.name, bound.length, twice.name, twice.length], ["bound target", 2, "bound bound target", 0]);
  same(Reflect.ownKeys(Math.max.bind()), ["length", "name"]);
  const late = Function.prototype.bind.call(target);
  same([late.name, Object.getPrototypeOf(late)], ["bound renamed", Array.prototype]);
}

// What the library remembers of a lookup or a store ends when a prototype changes.
{
  const parent = {}, seen = [], copy = () => Object.assign(Object.create(parent), { x: 1 });
  const store = (key) => { const object = Object.create(parent); object[key] = 2; return object; };
  for (let i = 0; i < 4; i++) same([JSON.stringify(copy()), store("x").x, store("y").y], ['{"x":1}', 2, 2]);
  parent.toJSON = () => 7;
  Object.defineProperty(parent, "x", { set(value) { seen.push(value); }, configurable: true });
  same([JSON.stringify(copy()), store("x").x, seen], ["7", undefined, [1, 2]]);
  Object.defineProperty(parent, "x", { value: 0, writable: false });
  throws(copy, TypeError);
  const source = { get a() { delete this.b; return 1; }, b: 2, c: 3 };
  same(Object.entries(source), [["a", 1], ["c", 3]]);
}

// Keys that are deleted during `for`-`in`.
{
  const object = { a: 1, b: 2, c: 3 }, keys = [];
  for (const key in object) keys.push(key), delete object.c;
  same(keys, ["a", "b"]);
}

// Arrays
{
  const integers = Array.from({ length: 20 }, (_, i) => i);
  same([-0, 17, 17.5, NaN, "3", 2 ** 40].map((wanted) => integers.indexOf(wanted)), [0, 17, -1, -1, -1, -1]);
  is(integers.lastIndexOf(8.5 * 2), 17);
  const copy = integers.slice(1);
  copy.push(0.5, "x");
  same([copy.slice(-3), integers.with(1, 0.5)[1], integers.toSpliced(1, 18, "y")], [[19, 0.5, "x"], 0.5, [0, "y", 19]]);
  same([1, , 3].toReversed(), [3, undefined, 1]);
  same([3, , 1].toSorted(), [1, 3, undefined]);
  const shrinking = [1, 2, 3];
  same(shrinking.with({ valueOf: () => (shrinking.length = 1, 0) }, 9), [9, undefined, undefined]);
  const texts = ["\u0100b", "\xffz", "\u0100a", "a\0", "a", "abcdefghz", "abcdefgha", "", "\xff", "\u0101"];
  same(texts.toSorted(), texts.toSorted((a, b) => (a < b ? -1 : 1)));
  const rope = "r".repeat(30) + "\u1234".repeat(30);
  same([["a", rope, ""].join("-"), ["a", "b"].join("\u1234"), ["", ""].join(""), ["a", null].join()], [`a-${rope}-`, "a\u1234b", "", "a,"]);
  const growing = [1], pairs = [];
  for (const pair of growing.entries()) pairs.push(pair), growing.length = 2;
  same(pairs, [[0, 1], [1, undefined]]);
}

// Strings and numbers
{
  for (let length = 0; length < 36; length++) {
    const head = "abcdefghijklmnopqrstuvwxyz0123456789".slice(0, length);
    for (const tail of ["!", "\u1234"]) same([...(head + tail + head)], [...head, tail, ...head]);
  }
  same([String.fromCharCode(65, 0x141), String.fromCharCode(65, -1), String.fromCodePoint(0xd800)], ["A\u0141", "A\uffff", "\ud800"]);
  same(["\u0391\u03a3 \ud800\u03a3".toLowerCase(), "\xdf\udc00\u{10428}".toUpperCase()], ["\u03b1\u03c2 \ud800\u03c3", "SS\udc00\u{10400}"]);
  is("\u212b\ud800e\u0301".normalize(), "\xc5\ud800\xe9");
  same(["1.", "0.1", "1.2.3", "007", "12345678.901234"].map(Number), [1, 0.1, NaN, 7, 12345678.901234]);
  same([parseFloat("1.2.3"), parseInt("zzzzzzzzzzzz", 36), parseInt("9007199254740993")], [1.2, 36 ** 12, 2 ** 53]);
  same([1.005.toPrecision(3), 1.25.toPrecision(2), 9.996.toPrecision(3), 0.1.toPrecision(20)], ["1.00", "1.3", "10.0", "0.10000000000000000555"]);
  same([true + true, false * -1, true / 2, (0).toString(2), (-255.5).toString(16)], [2, -0, 0.5, "0", "-ff.8"]);
}

// A set whose `has` is not the builtin one.
{
  const other = Object.assign(new Set([1, 2, 3]), { has: (key) => key === 9 });
  same([...new Set([1, 9]).intersection(other)], [9]);
}

// A failed match, and one inside a replacer, leave the right last match.
{
  /(a)(b)/.test("ab");
  /(c)(d)e/.test("cdx");
  is(RegExp.$2, "b");
  is("a1b2".replace(/(\w)(\d)/g, (_, letter, digit) => letter.replace(/(.)/, "$1$1") + digit), "aa1bb2");
  for (let i = 0; i < 100; i++) same([/^a|^$/.test(""), /(?<=a)b?/y.test("b"), /\u{1f680}/uy.test("\u{1f680}")], [true, false, true]);
}

// JSON: depth, and cycles that close far from the root.
{
  const shared = [], root = [];
  let inner = root;
  for (let depth = 0; depth < 50; depth++) inner.push(shared, inner = []);
  is(JSON.stringify(root), "[[],".repeat(50) + "[]" + "]".repeat(50));
  inner.push({ back: inner });
  throws(() => JSON.stringify(root), TypeError);
  const changing = { a: { toJSON: () => (delete changing.b, changing.c = 4, undefined) }, b: 2, c: 3 };
  is(JSON.stringify(changing, null, 1), '{\n "c": 4\n}');
  for (let at = 0; at < 20; at++) {
    const text = "x".repeat(at) + '"' + "y".repeat(at % 7);
    for (const value of [text, `\u1234${text}\ud800`]) is(JSON.parse(JSON.stringify(value)), value);
  }
}

same([...Uint8ClampedArray.of(-1e300, -0.7, 0.5, 0.5000001, 1.5, 254.5, 255.5, 1e300, NaN)], [0, 0, 0, 1, 2, 254, 255, 255, 0]);
same([2 ** -1022, 2 ** -1074, 2 ** 1024, 2 ** 0.5, (-0) ** 2], [2.2250738585072014e-308, 5e-324, Infinity, Math.SQRT2, 0]);
// A key with escapes is no guess for the text that it stands for.
for (const text of ['{"a\\"b":1}', '{"a\\\\":1}', '{"a":1}', '{"ab":1}']) is(JSON.stringify(JSON.parse(text)), text);
JSON.parse('{"a\\"b":1}');
throws(() => JSON.parse('{"a"b":1}'), SyntaxError);

// Every way in which a reviver can reach its third argument.
for (const reviver of [
  (key, value, context) => context.source,
  (key, value, { source } = {}) => source,
  (...all) => all[2].source,
  function (key, value) { return arguments[2].source; },
  function (key, value) { return (() => arguments)()[2].source; },
  function (key, value) { return eval("arguments")[2].source; },
  function () { return ((key, value, context) => context.source).apply(this, arguments); },
  ((key, value, context) => context.source).bind(),
]) is(JSON.parse("1.0", reviver), "1.0");
is(JSON.parse("1.0", function* (key, value) { yield arguments[2].source; }).next().value, "1.0");

// Texts that share a buffer as they grow keep their own ends.
{
  const stages = [];
  let text = "";
  for (let i = 0; i < 60; i++) {
    text += i === 40 ? "\u1234".repeat(10) : `${i}`.padStart(10, "-");
    text.charCodeAt(0);
    const branch = text + "x".repeat(40);
    if (i % 3 === 0) is(branch.at(-1), "x");
    stages.push([text, branch]);
  }
  stages.forEach(([stage, branch], i) => same([stage, branch], [text.slice(0, 10 * i + 10), stage.padEnd(10 * i + 50, "x")]));
}

// A long array that grows at its front.
{
  const list = Array.from({ length: 70 }, (_, i) => i);
  let expected = [...list];
  for (let i = 0; i < 200; i++) {
    const items = i === 50 ? [0.5] : i > 100 ? [{ i }, `${i}`] : [-i];
    expected = [...items, ...expected];
    is(list.unshift(...items), expected.length);
    if (i % 7 === 0) is(list.shift(), expected.shift());
    if (i % 5 === 0) is(list.push(i), expected.push(i));
  }
  same(list, expected);
}

// Inherited keys come last, unless a nearer property of any kind hides them.
{
  const keysOf = (object) => { const keys = []; for (const key in object) keys.push(key); return keys; };
  const parent = Object.create({ a: 1, b: 1, length: 1, name: 1 }, { b: { value: 2 }, c: { value: 2, enumerable: true, writable: true } });
  same(keysOf(Object.assign(Object.create(parent), { c: 3, 1: 3, d: 3 })), ["1", "c", "d", "a", "length", "name"]);
  same(keysOf(Object.setPrototypeOf([1, , 3], parent)), ["0", "2", "c", "a", "name"]);
  same(keysOf(Object.setPrototypeOf(() => {}, parent)), ["c", "a"]);
}

// ASCII sorts as the collator sorts it. That ignores a word joiner, which only it can handle.
{
  const texts = Array.from({ length: 128 }, (_, code) => String.fromCharCode(code));
  texts.push("", "ab", "aB", "Ab", "a b", "abc", "a\x01", "A\xe9", "ae", "\xe9", "l\xb7");
  same(texts.toSorted((a, b) => a.localeCompare(b)), texts.toSorted((a, b) => `${a}\u2060`.localeCompare(b)));
}

// Short texts are copied whole, whatever the lengths of their pieces.
for (let cut = 0; cut <= 36; cut++) {
  const letters = [..."abcdefghijklmnopqrstuvwxyz0123456789"], text = letters.join("");
  for (const end of [cut + 2, cut + 16, 32, 36].filter((end) => end >= cut)) {
    same([...(text.slice(0, cut) + text.slice(cut, end))], letters.slice(0, end));
  }
}
