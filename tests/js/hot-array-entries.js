// A hot loop over `entries()` shares its iterator's state with every other user of that.
const { strictEqual: is, deepStrictEqual: same } = require("assert");

function collect(iterator, visit = () => {}) {
  const all = [];
  for (const pair of iterator) all.push(pair, visit(pair[0]));
  return all.filter(Boolean).join(" ");
}
for (let i = 0; i < 300; i++) {
  const array = ["a", i], iterator = array.entries();
  is(collect(iterator, (index) => void (index === 0 && array.push(0.5))), `0,a 1,${i} 2,0.5`);
  array.push("late");
  same(iterator.next(), { value: undefined, done: true });
  const skipping = array.entries();
  is(collect(skipping, () => void skipping.next()), "0,a 2,0.5");
}
is(collect([1, , 3].entries()), "0,1 1, 2,3");
is(collect([[7], [8]].values()), "7 8");
is(collect(new Map([[5, 6]]).entries()), "5,6");
is(collect(Object.assign([1].entries(), { next: () => ({ done: true }) })), "");
