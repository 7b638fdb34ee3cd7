// Typed arrays follow their buffers through resizing and detaching, and convert, sort and encode exactly.
const assert = require("assert");

const buffer = new ArrayBuffer(8, { maxByteLength: 16 });
const tracking = new Uint16Array(buffer).fill(7);
const fixed = new Uint16Array(buffer, 2, 3);
buffer.resize(5);
assert.deepStrictEqual([tracking.length, fixed.length, fixed[0]], [2, 0, undefined]);
buffer.resize(10);
assert.deepStrictEqual([...fixed], [7, 7, 0]);
const moved = buffer.transfer();
assert.deepStrictEqual([tracking.length, tracking[0], moved.byteLength], [0, undefined, 10]);
assert.throws(() => [...tracking], TypeError);

for (const Floats of [Float16Array, Float32Array, Float64Array]) {
  const sorted = Floats.of(NaN, 1, 0, -0, -Infinity, -2.5, -NaN).sort();
  assert.deepStrictEqual([...sorted], [-Infinity, -2.5, -0, 0, 1, NaN, NaN]);
}
assert.deepStrictEqual([...new Uint8ClampedArray(Int8Array.of(-1, 5))], [0, 5]);
assert.deepStrictEqual([...BigUint64Array.of(-1n)], [2n ** 64n - 1n]);

const bytes = Uint8Array.of(1, 2, 3, 4, 0, 0, 0, 0);
new Uint16Array(bytes.buffer).set(bytes.subarray(0, 4));
assert.strictEqual(bytes.toHex(), "0100020003000400");
assert.strictEqual(new DataView(bytes.buffer).getUint32(1), 0x00020003);
assert.strictEqual(Uint8Array.fromBase64(" AQID BA== ").toBase64({ omitPadding: true }), "AQIDBA");
assert.throws(() => new ArrayBuffer(2 ** 50), RangeError);
