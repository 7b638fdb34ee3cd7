// Code that is hot on small integers is right at the one value where a range, a sign or a zero changes.
const assert = require("assert");

function check(work, usual, edge, expected) {
  for (let i = 0; i < 100; i++) work(...usual);
  assert.strictEqual(work(...edge), expected, `${work}`);
}

check((a, b) => a * b, [2, 3], [0, -3], -0);
check((a) => -a, [2], [0], -0);
check((a, b) => a - b, [2, 3], [-2147483648, 1], -2147483649);
check((a, b) => a >>> b, [8, 1], [-1, 0], 4294967295);
check((a) => (a <= 2147483647 ? a + 1 : 0), [1], [2147483647], 2147483648);
check((a) => (a >= -2147483648 ? a - 1 : 0), [1], [-2147483648], -2147483649);
check((a, b) => (a <= b ? a < b : null), [1, 2], [2, 2], false);
check((a) => (a >= 0 ? a > 0 : null), [1], [0], false);
check((array, i) => (i >= 0 && i <= array.length ? array[i] : 0), [[1, 2], 1], [[1, 2], 2], undefined);
