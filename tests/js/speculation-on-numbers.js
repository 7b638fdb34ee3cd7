// Code that has only met small integers gives the right answer for any other number.

const assert = require("assert");

function check(expression, usual, unusual, expected) {
  const compute = new Function("a", "b", `return ${expression}`);
  for (let turn = 0; turn < 8; turn++) compute(...usual);
  for (let turn = 0; turn < 8; turn++) assert.strictEqual(compute(...unusual), expected, expression);
}

check("a * b", [2, 3], [65536, 65536], 4294967296);
check("a * b", [2, 3], [0, -3], -0);
check("-a", [2], [0], -0);
check("-a", [2], [-2147483648], 2147483648);
check("a / b", [6, 3], [0, -3], -0);
check("a / b", [6, 3], [-2147483648, -1], 2147483648);
check("a % b", [7, 3], [-6, 3], -0);
check("a % b", [7, 3], [7, 0], NaN);
check("a % 4", [7], [-7], -3);
check("a >>> b", [8, 1], [-1, 32], 4294967295);
check("(a + b) | 0", [1, 2], [2147483647, 1], -2147483648);
check("(a + b) | 0", [1, 2], [0.5, 0.5], 1);
check("a | 0", [1], [2 ** 63 + 2048], 2048);
check("a + b", [1, 2], ["1", 2], "12");
check("a >= b", [1, 2], [NaN, 2], false);
check("Math.abs(a)", [-1], [-2147483648], 2147483648);
check("Math.round(a)", [1.5], [-0.5], -0);
check("Math.min(a, b)", [1, 2], [0, -0], -0);
check("Math.max(a, b)", [1, 2], [NaN, 2], NaN);
