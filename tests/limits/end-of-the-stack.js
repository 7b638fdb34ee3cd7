// Whatever recurses inside the engine gives a RangeError on deep input, and is safe to start with the stack all but full.
const DEEP = 100000;
const nest = (open, middle, close, depth) => open.repeat(depth) + middle + close.repeat(depth);
function wrap(value, depth, wrapper) {
  for (let i = 0; i < depth; i++) value = wrapper(value);
  return value;
}
function* delegate(depth) {
  yield* depth > 0 ? delegate(depth - 1) : [1];
}

let serial = 0;
const pattern = (open, close, depth) => new RegExp(nest(open, `a|${serial++}`, close, Math.min(depth, 120)), "iv");
const works = [
  (depth) => eval(nest("[", "", "]", depth)),
  (depth) => eval(nest("({ a: ", "1", "})", depth)),
  (depth) => eval(nest("(function () { return ", "1", "})()", depth)),
  (depth) => eval(nest("try { ", "", " } finally {}", depth)),
  (depth) => eval(nest("(class { static { ", "", " } })", depth)),
  (depth) => Function(`var ${nest("[", "x", "]", depth)} = 0`),
  (depth) => pattern("(?:b|(", ")?)c?", depth).test("a"),
  (depth) => pattern("(?<=", ")", depth).test("a"),
  (depth) => JSON.parse(nest("[", "", "]", depth), (key, value) => value),
  (depth) => JSON.stringify(wrap([], depth, (inner) => [inner])),
  (depth) => String(wrap([], depth, (inner) => [inner])),
  (depth) => wrap([], depth, (inner) => [inner]).flat(Infinity),
  (depth) => Object.keys(wrap({}, depth, (inner) => new Proxy(inner, {}))),
  (depth) => wrap(() => 1, Math.min(depth, 5000), (inner) => inner.bind())(),
  (depth) => wrap([1].values(), depth, (inner) => inner.drop(0)).next(),
  (depth) => new (wrap(Object, depth / 10, (inner) => class extends inner {}))(),
  (depth) => delegate(depth).next(),
  () => (7n ** 20000n).toString().length + new Date(0).toString() + "é".normalize("NFD").localeCompare("e"),
  () => {
    let sum = 0;
    for (let i = 0; i < 50; i++) sum += [i].map((x) => ({ x }))[0].x;
    return sum;
  },
];

function succeeds(work, depth) {
  try {
    work(depth);
    return true;
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    return false;
  }
}

// Sorting recurses in Rust, so it is the native stack that fills. Each level on the way back has a little more room.
let waiting = [];
function descend() {
  succeeds(() => [1, 2].sort(descend));
  waiting = waiting.filter(([work, depth]) => !succeeds(work, depth));
}

for (const work of works) succeeds(work, DEEP);
waiting = works.flatMap((work) => [[work, 3], ...(`${work}`.includes("pattern") ? [[work, 120]] : [])]);
descend();
if (waiting.length > 0) throw new Error(`never had room: ${waiting.join("\n")}`);
