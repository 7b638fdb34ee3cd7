// The operands of a sum that overflows are intact when it is done again with doubles.

const assert = require("assert");

function* successor(value, factor) {
  const next = value + 1;
  yield next;
  yield next * factor;
  return factor;
}
for (let turn = 0; turn < 20; turn++) for (const value of successor(turn, 1)) assert.strictEqual(value, turn + 1);
assert.deepStrictEqual([...successor(2147483647, 3)], [2147483648, 6442450944]);
