// Watch the engine guess that `add` only ever sees numbers, and back out when it meets a string:
//   propfan --trace-opt --trace-deopt examples/deoptimize.js
/** @type {(left: number | string, right: number | string) => number | string} */
function add(left, right) {
  return left + right;
}

/** @type {(values: (number | string)[]) => number | string} */
function sum(values) {
  let total = 0;
  for (let i = 0; i < values.length; i++) total = add(total, values[i]);
  return total;
}

const numbers = Array.from({ length: 100_000 }, (_, index) => index * 2);
for (let round = 0; round < 50; round++) sum(numbers);
console.log(sum(numbers));
console.log(sum(["one"]));
