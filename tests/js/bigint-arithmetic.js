// BigInt operators at the edges of their digits, checked by identities and against known values.
const { strictEqual: is, throws } = require("assert");

const edges = [0n, 1n, 3n, 2n ** 63n, 2n ** 64n - 1n, 2n ** 64n, 2n ** 128n - 1n, 2n ** 191n + 2n ** 64n - 1n, 7n ** 99n];
const values = edges.flatMap((value) => [value, -value]);
const magnitude = (value) => (value < 0n ? -value : value);
for (const a of values) {
  for (const b of values) {
    const holds =
      a + b - b === a && (a & b) + (a | b) === a + b && (a ^ b) === (a | b) - (a & b) && a < b === a - b < 0n &&
      (b === 0n || ((a * b) / b === a && (a / b) * b + (a % b) === a && magnitude(a % b) < magnitude(b)));
    if (!holds) throw new Error(`${a} with ${b}`);
  }
  for (const bits of [0, 1, 63, 64, 65, 128, 200]) {
    const count = BigInt(bits), power = 2n ** count, low = ((a % power) + power) % power;
    const holds =
      a << count === a * power && a >> count === (a - low) / power && a << -count === a >> count &&
      BigInt.asUintN(bits, a) === low && BigInt.asIntN(bits, a) === (bits > 0 && 2n * low >= power ? low - power : low);
    if (!holds) throw new Error(`${a} with ${bits} bits`);
  }
  is(~a, -a - 1n);
}

// A quotient digit that is first guessed too large, and one whose leading digits equal the divisor's.
is((3n + (1n << 191n)) / (1n + (1n << 189n)), 3n);
is(((1n << 191n) + (0xfffffffffffffffen << 64n)) / ((1n << 127n) + 0xffffffffffffffffn), 0xffffffffffffffffn);
// Past the schoolbook sizes.
is((3n ** 4000n * 5n ** 3000n + 1n) % 3n ** 4000n, 1n);
is(`${(2n ** 64n - 1n) ** 2n}`, "340282366920938463426481119284349108225");
is(-5n >> (1n << 70n), -1n);
is(0n << (1n << 70n), 0n);
is((-1n) ** (2n ** 70n + 1n), -1n);
is(Number(-(2n ** 64n - 1n)), -18446744073709552000);
is(2n ** 53n + 1n > 2 ** 53, true);
is(new Set([2n ** 70n, 2n ** 70n, -(2n ** 70n), 5n - 5n, -0n]).size, 3);
is(new BigInt64Array([-(2n ** 64n) - 2n])[0], -2n);
throws(() => 1n << (1n << 70n), RangeError);
throws(() => 1n % 0n, RangeError);
