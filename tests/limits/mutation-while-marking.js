// A heap large enough for the collector's thread keeps every kind of cell whole while the program rearranges it.
const COUNT = 20000, STEPS = Number(process.argv[3] ?? 600000);
let state = Number(process.argv[2] ?? 1);
const random = (bound) => (state = (state * 48271) % 2147483647) % bound;

const long = "0123456789".repeat(1000);
const leaf = (id) => ({ id, name: `leaf number ${id}` });
const isLeaf = (value) => value.name === `leaf number ${value.id}`;
const leaves = (count) => Array.from({ length: count }, () => leaf(random(1e6)));
function* holding(value) {
  for (;;) value = (yield value) ?? value;
}

// Each kind makes a holder, and swaps a leaf for one of the holder's.
const kinds = [
  [() => leaves(6), (array, value) => (array.push(value), array.shift())],
  [() => leaves(9), (array, value) => (array.unshift(value), array.reverse(), array.splice(3, 1)[0])],
  [() => Object.assign([], { 5000: leaf(1) }), (array, value) => [array[5000], (array[5000] = value)][0]],
  [() => ({ held: leaf(2) }), (object, value) => [object.held, (object.held = value)][0]],
  [
    () => Object.fromEntries(leaves(7).map((value, index) => [`key${index}`, value])),
    (table, value, key = `key${random(7)}`) => [table[key], delete table[key], (table[key] = value)][0],
  ],
  [
    () => new Map(leaves(3).map((value) => [value, value])),
    (map, value, [first] = map.keys()) => [map.get(first), map.delete(first), map.set(value, value)][0],
  ],
  [
    (key = {}) => ({ key, map: new WeakMap([[key, leaf(3)]]) }),
    (pair, value) => [pair.map.get(pair.key), pair.map.set((pair.key = {}), value)][0],
  ],
  [(held = leaf(4)) => (value) => [held, (held = value)][0], (closure, value) => closure(value)],
  [(generator = holding(leaf(5))) => (generator.next(), generator), (it, value) => [it.next().value, it.next(value)][0]],
  [() => Object.create(leaf(6)), (heir, value) => [Object.getPrototypeOf(heir), Object.setPrototypeOf(heir, value)][0]],
  [
    () => ({ slice: (long + random(10)).slice(10, 40), rope: long.slice(0, 20) + "a".repeat(20) + random(10) }),
    (texts, value) => (texts.slice === long.slice(0, 30) && texts.rope.endsWith("aa", 40) ? value : {}),
  ],
];

const holders = Array.from({ length: COUNT }, (_, index) => kinds[index % kinds.length][0]());
const ballast = new Array(4000);
let carried = leaf(0);
for (let step = 0; step < STEPS; step++) {
  const index = random(COUNT), [make, swap] = kinds[index % kinds.length];
  carried = swap(holders[index], carried);
  if (!isLeaf(carried)) throw new Error(`step ${step}: a holder of kind ${index % kinds.length} lost its leaf`);
  if (step % 7 === 0) holders[index] = make();
  if (step % 5 === 0) carried = leaf(step);
  // What lives a while and then dies in the old space brings the next cycle.
  if (step % 4 === 0) ballast[random(ballast.length)] = new Array(300).fill(carried);
}
