// Optimized code calls many builtins with no frame. Each must still convert, throw and observe as the builtin does.
const { strictEqual: is, deepStrictEqual: same, throws } = require("assert");

// A function of its own for each case, made hot with the usual arguments.
function hot(body, ...usual) {
  const run = new Function("a", "b", "c", `return ${body};`);
  const first = run(...usual);
  for (let i = 0; i < 40; i++) run(...usual);
  same(run(...usual), first);
  return run;
}

let conversions = 0;
const counted = (value) => ({ toString: () => (conversions++, value), valueOf: () => (conversions++, value) });
is(hot("a.slice(b)", "abc", 1)("abc", counted(2)), "c");
is(hot("a.indexOf(b)", "abc", "b")("abc", counted("c")), 2);
is(hot("parseInt(a, b)", "12", 10)(counted("ff"), 16), 255);
is(hot("a.test(b)", /b/, "abc")(/b/, counted("b")), true);
is(hot("Number(a)", "1")(counted(4)), 4);
is(hot("a.getUint8(b)", new DataView(new ArrayBuffer(2)), 0)(new DataView(Uint8Array.of(1, 2).buffer), counted(1)), 2);
is(conversions, 6);

throws(() => hot("a.repeat(b)", "a", 2)("a", -1), { name: "RangeError", stack: /repeat/ });
throws(() => hot("a.getInt16(b)", new DataView(new ArrayBuffer(2)), 0)(new DataView(new ArrayBuffer(2)), 1), RangeError);
throws(() => hot("a.add(b).has(b)", new WeakSet(), {})(new WeakSet(), 1), TypeError);
throws(() => hot("a.toString(b)", 5, 2)(5, 99), RangeError);
throws(() => hot("BigInt(a)", 1)(1.5), RangeError);
same([hot("String(a)", 1)(), hot("Number(a)", "1")(), hot("String(a)", 1)(Symbol("s"))], ["undefined", NaN, "Symbol(s)"]);
same([hot("String()")(), hot("Number()")(), typeof hot("new Number(a)", 1)(1)], ["", 0, "object"]);
is(hot("Math.hypot(a, b)", 3, 4)(NaN, -Infinity), Infinity);
is(hot("a.includes(b)", [1, 2], 2)(Object.setPrototypeOf([1, ,], [0, 5]), 5), true);
same(hot("Object.keys(a)", { x: 1 })(new Proxy({ y: 1 }, {})), ["y"]);

// What one call changes, the next sees.
same(hot("[a.has(b), a.set(b, 1).size, a.get(b), a.delete(b), a.size]", new Map(), {})(new Map(), "k"), [false, 1, 1, true, 0]);
const bytes = new Uint8Array(1);
same(hot("[a[0] = 0, a[0], b.setUint8(0, c), a[0]]", bytes, new DataView(bytes.buffer), 1)(bytes, new DataView(bytes.buffer), 7), [0, 0, undefined, 7]);
same(hot("[a.lastIndex, a.test(b), a.lastIndex]", /b/, "abc")(/b/g, "abc"), [0, true, 2]);
is(hot("a.test(b) && RegExp.$1", /(b)/, "abc")(/(c)/, "abc"), "c");
