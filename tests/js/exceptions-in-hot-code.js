// Handlers see the variables as they were at the throw, whether or not they had run before.

const assert = require("assert");

function failAt(value, bad) {
  if (value === bad) throw value;
  return value;
}

function sum(bad) {
  let total = 0.5;
  let cleanups = 0;
  for (let value = 0; value < 10; value++) {
    try {
      total += 100;
      total += failAt(value, bad);
      total -= 100;
    } catch (thrown) {
      total += thrown * 1000;
    } finally {
      cleanups++;
    }
  }
  return [total, cleanups];
}
for (let turn = 0; turn < 8; turn++) assert.deepStrictEqual(sum(-1), [45.5, 10]);
for (let turn = 0; turn < 8; turn++) assert.deepStrictEqual(sum(7), [7138.5, 10]);

let closed = 0;
function* values() {
  try {
    yield* [1, 2, 3];
  } finally {
    closed++;
  }
}
function visit(bad) {
  for (const value of values()) failAt(value, bad);
}
for (let turn = 0; turn < 8; turn++) visit(0);
assert.throws(() => visit(2), (thrown) => thrown === 2);
assert.strictEqual(closed, 9);

const inner = (object) => object.field;
const outer = (object) => inner(object) + 1;
for (let turn = 0; turn < 8; turn++) outer({ field: turn });
assert.throws(() => outer(null), (error) => /at inner .*\n\s*at outer /.test(error.stack));
