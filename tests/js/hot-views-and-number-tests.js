// Data views and the tests of numbers give in hot code what they give when first called.
const { strictEqual: is, deepStrictEqual: same, throws } = require("assert");

const VALUES = [0, -0, 1, -1, 255, 256, -32769, 0x12345678, 2 ** 31, 2 ** 32 + 5, 0.5, -1e300, NaN, Infinity];
for (const type of ["Int8", "Uint8", "Int16", "Uint16", "Int32", "Uint32", "Float32", "Float64"]) {
  for (const order of ["", ", true", ", false"]) {
    const copy = Function("view", "at", "x", `view.set${type}(at, x${order}); return view.get${type}(at${order})`);
    const bytes = new Uint8Array(24), view = new DataView(bytes.buffer, 3, 16), typed = new globalThis[`${type}Array`](1);
    const last = 16 - typed.BYTES_PER_ELEMENT;
    for (let i = 0; i < 150; i++) {
      const at = i % (last + 1);
      typed[0] = VALUES[i % VALUES.length];
      is(copy(view, at, VALUES[i % VALUES.length]), typed[0]);
      const expected = [...new Uint8Array(typed.buffer)], found = [...bytes.subarray(3 + at, 3 + at + expected.length)];
      if (typed[0] === typed[0]) same(order === ", true" ? found : found.reverse(), expected);
    }
    const strangers = [[view, last + 1, RangeError], [view, -1, RangeError], [new Map(), 0, TypeError]];
    const [target, at, error] = strangers[order.length % 3];
    throws(() => copy(Object.setPrototypeOf(target, DataView.prototype), at, 1), error);
    same([...bytes.subarray(19)], [0, 0, 0, 0, 0]);
    bytes.buffer.transfer();
    throws(() => copy(view, 0, 1), TypeError);
  }
}

const tests = (x) => [Number.isFinite(x), Number.isInteger(x), Number.isSafeInteger(x), Number.isNaN(x), isNaN(x), isFinite(x), Boolean(x)];
const ANSWERS = [
  [7, "1110011"], [-0, "1110010"], [2.5, "1000011"], [2 ** 53 - 1, "1110011"], [2 ** 53, "1100011"],
  [-Infinity, "0000001"], [NaN, "0001100"], ["3", "0000011"], ["x", "0000101"], [null, "0000010"], [undefined, "0000100"],
];
for (let count = 1; count <= ANSWERS.length; count++) {
  for (let i = 0; i < 200; i++) is(tests(ANSWERS[i % count][0]).map(Number).join(""), ANSWERS[i % count][1]);
}

const wrap = (x) => x | 0;
const HUGE = [[2 ** 63, 0], [2 ** 63 + 2 ** 11, 2048], [-(2 ** 64) - 2 ** 12, -4096], [2 ** 83 + 2 ** 31, -(2 ** 31)], [1e300, 0], [NaN, 0], [-Infinity, 0]];
for (let i = 0; i < 300; i++) is(wrap(HUGE[i % 7][0]), HUGE[i % 7][1]);
