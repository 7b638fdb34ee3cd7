function makeCounter(step) {
  let count = 0;
  return function next(scale) {
    const before = count;
    for (let turn = 0; turn < 1; turn++) {
      count += step * scale;
    }
    return count - before;
  };
}
const next = makeCounter(3);
for (let call = 0; call < 3000; call++) next(0);
debugger;
console.log("grew by", next(2), { exact: true });
async function later() {
  const first = await 1;
  try {
    throw new Error("caught");
  } catch {}
  throw new RangeError(`uncaught ${first}`);
}
later();
