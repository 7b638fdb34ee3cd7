// A loop that is compiled while it runs keeps its variables, also when their types change later.

const assert = require("assert");

let total = 0;
for (let row = 0; row < 40; row++) {
  for (let column = 0; column < 40; column++) total += row === 30 ? 0.25 : 1;
}
assert.strictEqual(total, 1570);

let steps = 0;
outer: for (let row = 0; ; row++) {
  for (let column = 0; ; column++) {
    if (row === 50) break outer;
    if (column === row) continue outer;
    steps++;
  }
}
assert.strictEqual(steps, 1225);

const growing = [0];
for (const value of growing) if (value < 300) growing.push(value + (value < 200 ? 1 : 0.5));
assert.strictEqual(growing.length, 401);

// What a loop would read or convert on its first turn does not matter if it has none.
function lastOf(initial, count, source) {
  let last = initial;
  for (let turn = 0; turn < count; turn++) last = source.step * turn;
  return last;
}
for (let turn = 0; turn < 8; turn++) assert.strictEqual(lastOf(0, 5, { step: 2 }), 8);
assert.strictEqual(lastOf(-0, 0, null), -0);
assert.strictEqual(lastOf("none", 0, null), "none");
