// 61 operations of the language and its library. It runs after harness.js.

// Strings

operation("string-append", 100000, (n) => {
  let text = "";
  for (let i = 0; i < n; i++) text += word(i);
  return mixText(0, text);
});

operation("string-consume-by-slice", 100, (n) => {
  const page = "0123456789".repeat(2000);
  let hash = 0;
  for (let i = 0; i < n; i++) {
    for (let rest = page + i; rest.length > 0; rest = rest.slice(7)) hash = mixText(hash, rest.substring(0, 3));
  }
  return hash;
});

operation("string-split-join", 5000, (n) => {
  const lines = tabulate(16, (i) => `${i},${prose(8).replaceAll(" ", ",")}`);
  let hash = 0;
  for (let i = 0; i < n; i++) hash = mixText(hash, (lines[i % 16] + i).split(",").join(" | "));
  return hash;
});

operation("string-replace", 500, (n) => {
  const text = prose(64).repeat(n);
  return mixText(0, text.replaceAll("echo", "[$&]").replaceAll(" ", "_").replace("Golf", "tennis"));
});

operation("string-index-of", 6000, (n) => {
  const text = prose(64).repeat(n);
  let hash = 0;
  for (const needle of ["foxtrot Golf", "D", "hotel", "absent"]) {
    for (let at = text.indexOf(needle); at >= 0; at = text.indexOf(needle, at + 1)) hash = mix(hash, at);
  }
  return hash;
});

operation("string-case", 50000, (n) => {
  const titles = tabulate(16, (i) => prose(i + 1));
  let hash = 0;
  for (let i = 0; i < n; i++) hash = mixText(mixText(hash, titles[i % 16].toUpperCase()), titles[i % 13].toLowerCase());
  return hash;
});

operation("string-pad-trim", 50000, (n) => {
  let hash = 0;
  for (let i = 0; i < n; i++) hash = mixText(hash, word(i).padStart(12).padEnd(16 + (i % 8), ". ").trim());
  return hash;
});

operation("string-template", 40000, (n) => {
  let hash = 0;
  for (let i = 0; i < n; i++) hash = mixText(hash, `<li id="${i}" class="${word(i)}">${i % 2 === 0}</li>`);
  return hash;
});

operation("string-two-byte", 40000, (n) => {
  const text = tabulate(n, (i) => WIDE_WORDS[scatter(i) % WIDE_WORDS.length]).join(" ");
  let hash = mixText(0, text.toUpperCase());
  for (const character of text) hash = mix(hash, character.codePointAt(0));
  return hash;
});

operation("number-to-string", 20000, (n) => {
  let hash = 0;
  for (let i = 0; i < n; i++) hash = mixText(mixText(hash, String(scatter(i) / 7)), (i / 8).toFixed(3) + scatter(i));
  return hash;
});

operation("string-to-number", 50000, (n) => {
  const texts = tabulate(512, (i) => String(scatter(i) / 1000));
  let hash = 0;
  for (let i = 0; i < n; i++) {
    const text = texts[i % 512];
    hash = mix(hash, Number(text) * 1000 + parseFloat(text) + parseInt(text, 10));
  }
  return hash;
});

// JSON and regular expressions

operation("json-stringify", 15000, (n) => mixText(0, JSON.stringify(tabulate(n, user))));

operation("json-parse", 1000, (n) => {
  const records = JSON.parse(`[${`${JSON.stringify(tabulate(10, user))},`.repeat(n)}[]]`);
  let hash = 0;
  for (const page of records) {
    for (const { id, score, tags } of page) hash = mixText(mix(hash, id + score), tags[1]);
  }
  return hash;
});

operation("regexp-exec", 15000, (n) => {
  const text = "write to ann.lee@example.org or call 555-0142 before noon; ".repeat(n);
  const pattern = /([\w.]+)@(\w+)\.org|(\d{3})-\d{4}/g;
  let hash = 0;
  for (let match; (match = pattern.exec(text)) !== null;) hash = mixText(hash + match.index, match[1] ?? match[3]);
  return hash;
});

operation("regexp-replace", 2000, (n) => {
  const swapped = prose(16).repeat(n).replace(/(\w+) (\w+)/g, "$2 $1");
  return mixText(0, swapped.replace(/\b[a-z]/g, (letter) => letter.toUpperCase()));
});

operation("regexp-named-groups", 10000, (n) => {
  const log = "2024-03-17 GET /index.html 200\n2025-11-02 POST /api/items 404\n".repeat(n);
  let hash = 0;
  for (const { groups } of log.matchAll(/^(?<year>\d{4})\S+ (?<verb>[A-Z]+) (?<path>\S+) (?<status>\d+)$/gm)) {
    hash = mixText(mix(hash, groups.year - groups.status), groups.verb + groups.path);
  }
  return hash;
});

operation("regexp-sticky", 6000, (n) => {
  const source = 'let total = price * 12.5 + tax("eu");\n'.repeat(n);
  const tokens = [/\s+/y, /[a-z_]\w*/iy, /\d+(?:\.\d+)?/y, /"[^"]*"/y, /[=*+();]/y];
  let hash = 0;
  for (let at = 0, kind = 0; at < source.length;) {
    tokens[kind].lastIndex = at;
    if (tokens[kind].test(source)) {
      at = tokens[kind].lastIndex;
      hash = mix(hash, at + kind);
      kind = 0;
    } else {
      kind++;
    }
  }
  return hash;
});

// Arrays

operation("array-push-pop", 600000, (n) => {
  const stack = [];
  let hash = 0;
  for (let i = 0; i < n; i++) {
    stack.push(i, scatter(i));
    if (i % 8 !== 0) hash = mix(hash, stack.pop() + stack.pop());
  }
  return mixNumbers(hash, stack);
});

operation("array-shift-long-queue", 3000, (n) => {
  const queue = tabulate(n, scatter);
  let hash = 0;
  while (queue.length > 0) hash = mix(hash, queue.shift());
  return hash;
});

operation("array-unshift-splice", 60000, (n) => {
  const recent = tabulate(64, scatter);
  let hash = 0;
  for (let i = 0; i < n; i++) {
    recent.unshift(i);
    hash = mixNumbers(hash, recent.splice(scatter(i) % 60, 2, -i));
  }
  return mixNumbers(hash, recent);
});

operation("array-sort", 20000, (n) => mixNumbers(0, tabulate(n, scatter).sort((a, b) => a - b)));

operation("array-map-filter-reduce", 6000, (n) => {
  const values = tabulate(100, scatter);
  let hash = 0;
  for (let i = 0; i < n; i++) hash = values.map((x) => x + i).filter((x) => x % 3 !== 0).reduce(mix, hash);
  return hash;
});

operation("array-includes", 50000, (n) => {
  const numbers = tabulate(128, (i) => 2 * i), names = tabulate(32, (i) => word(i) + (i % 4));
  let hash = 0;
  for (let i = 0; i < n; i++) hash = mix(hash, numbers.includes(i % 256) + names.indexOf(names[i % 32]));
  return hash;
});

operation("array-flat", 12000, (n) => {
  const nested = tabulate(n, (i) => [i, [scatter(i), [1, 2]], 3]);
  return mixNumbers(0, nested.flat(3).flatMap((x) => (x % 2 === 0 ? [x, 1] : [])));
});

operation("array-from", 50000, (n) => {
  const squares = Array.from({ length: n }, (_, i) => (i % 1000) ** 2);
  return mixNumbers(mixNumbers(0, Array.from(squares.keys())), Array.from(squares, (x, i) => x - i));
});

operation("array-holey", 500000, (n) => {
  const holey = new Array(n);
  for (let i = 0; i < n; i += 3) holey[i] = scatter(i);
  let hash = 0;
  for (let i = 0; i < n; i++) hash = mix(hash, holey[i] ?? -1);
  holey.forEach((value, i) => { hash = mix(hash, value - i); });
  return hash;
});

operation("array-doubles", 20000, (n) => {
  const heat = tabulate(n, (i) => scatter(i) / 3);
  for (let step = 0; step < 20; step++) {
    for (let i = 1; i < n - 1; i++) heat[i] = 0.25 * heat[i - 1] + 0.5 * heat[i] + 0.25 * heat[i + 1];
  }
  return mixNumbers(0, heat);
});

operation("typed-array-loops", 600000, (n) => {
  const pixels = new Uint8ClampedArray(n), levels = new Float32Array(n), histogram = new Uint32Array(256);
  for (let i = 0; i < n; i++) levels[i] = scatter(i) / 60000;
  for (let i = 0; i < n; i++) pixels[i] = levels[i] - 10;
  for (let i = 0; i < n; i++) histogram[pixels[i]]++;
  return mixNumbers(0, histogram);
});

operation("data-view", 1000000, (n) => {
  const view = new DataView(new ArrayBuffer(15 * 256));
  let hash = 0;
  for (let i = 0; i < n; i++) {
    const to = 15 * (i % 256), from = 15 * (scatter(i) % 256);
    view.setUint16(to, i);
    view.setInt32(to + 2, hash, true);
    view.setFloat64(to + 6, i / 4);
    hash = mix(hash, view.getUint16(from, true) + view.getInt32(from + 2) + view.getFloat64(from + 6));
  }
  return hash;
});

// Collections and objects

operation("map-churn", 40000, (n) => {
  const map = new Map();
  let hash = 0;
  for (let i = 0; i < n; i++) {
    map.set(scatter(i), i);
    if (i % 4 !== 0) hash = mix(hash, map.delete(scatter(i >> 1)) + (map.get(scatter(i - 1)) ?? 0));
  }
  return mix(hash, map.size);
});

operation("set-string-churn", 20000, (n) => {
  const seen = new Set();
  for (let i = 0; i < n; i++) {
    const key = word(i) + (scatter(i + 1) % 4096);
    if (!seen.delete(key)) seen.add(key);
  }
  return [...seen].reduce(mixText, 0);
});

operation("weakmap-churn", 12000, (n) => {
  const notes = new WeakMap(), live = tabulate(1024, () => ({}));
  let hash = 0;
  for (let i = 0; i < n; i++) {
    const slot = scatter(i) % 1024;
    hash = mix(hash, notes.get(live[slot]) ?? -1);
    if (i % 4 !== 0) notes.delete(live[slot]);
    notes.set(live[slot] = {}, i);
  }
  return hash;
});

operation("object-as-dictionary", 20000, (n) => {
  const counts = {};
  for (let i = 0; i < n; i++) {
    const key = "k" + (scatter(i) % (n >> 2));
    counts[key] = (counts[key] ?? 0) + 1;
  }
  return mixNumbers(0, Object.values(counts));
});

operation("object-delete", 20000, (n) => {
  let hash = 0;
  for (let i = 0; i < n; i++) {
    const record = { id: i, secret: 1, size: 2, draft: 3 };
    delete record[i % 2 === 0 ? "secret" : "draft"];
    hash = mix(hash, record.id + record.size + ("secret" in record));
  }
  return hash;
});

operation("object-keys-entries", 100000, (n) => {
  let hash = 0;
  for (let i = 0; i < n; i++) {
    const box = { left: i, top: 2, width: 3, height: i % 7 };
    hash = mixText(hash, Object.keys(box)[i % 4]);
    for (const [key, value] of Object.entries(box)) hash = mix(hash, key.length + value);
  }
  return hash;
});

operation("object-assign", 150000, (n) => {
  const defaults = { retries: 3, timeout: 1000, verbose: false, depth: 2 };
  let hash = 0;
  for (let i = 0; i < n; i++) {
    const options = Object.assign({}, defaults, i % 2 === 0 ? { timeout: i } : { depth: i, label: "deep" });
    hash = mix(hash, options.timeout + options.depth + options.retries);
  }
  return hash;
});

operation("object-spread-rest", 60000, (n) => {
  let state = { count: 0, last: 0, name: "state", open: true }, hash = 0;
  for (let i = 0; i < n; i++) {
    state = { ...state, count: state.count + 1, last: scatter(i) };
    const { name, ...others } = state;
    hash = mix(hash, name.length + others.count + others.last);
  }
  return hash;
});

// Iteration

operation("call-spread-rest", 80000, (n) => {
  const weigh = (first, ...others) => first + others.length * others[others.length - 1];
  let hash = 0;
  for (let i = 0; i < n; i++) {
    const pair = [i, i % 7];
    hash = mix(hash, weigh(...pair, 1, ...[0, ...pair]));
  }
  return hash;
});

operation("destructuring", 1000000, (n) => {
  const shapes = tabulate(64, (i) => ({ at: [i, 2 * i], style: i % 2 === 0 ? { width: i } : {} }));
  let hash = 0;
  for (let i = 0; i < n; i++) {
    let { at: [x, y], style: { width = 1 } } = shapes[i % 64];
    [x, y] = [y + i, x];
    hash = mix(hash, x - y + width);
  }
  return hash;
});

operation("for-in", 250000, (n) => {
  const records = tabulate(4, (i) => ({ a: i, b: 2, c: 3, [WORDS[i]]: 4, e: 5, f: 6 }));
  let hash = 0;
  for (let i = 0; i < n; i++) {
    const record = records[i % 4];
    for (const key in record) hash = mix(hash, record[key] + key.length);
  }
  return hash;
});

operation("for-of", 25000, (n) => {
  const values = tabulate(16, scatter), sources = [values, new Set(values), Int32Array.from(values)];
  let hash = 0;
  for (let i = 0; i < n; i++) {
    for (const value of sources[i % 3]) hash = mix(hash, value);
  }
  return hash;
});

operation("iterator-helpers", 80000, (n) =>
  tabulate(n, scatter).values().drop(1).map((x) => x >> 1).filter((x) => x % 3 !== 0).take(n >> 1).reduce(mix, 0));

operation("generators", 150000, (n) => {
  function* count(limit) { for (let i = 0; i < limit; i++) yield i; }
  function* scattered(source) { for (const i of source) yield scatter(i); }
  let hash = 0;
  for (const value of scattered(count(n))) hash = mix(hash, value);
  return hash;
});

operation("async-await", 60000, async (n) => {
  const load = async (i) => scatter(await i);
  let hash = 0;
  for (let i = 0; i < n; i++) hash = mix(hash, await load(i));
  return hash;
});

operation("promise-all", 25000, async (n) =>
  mixNumbers(0, await Promise.all(tabulate(n, (i) => Promise.resolve(i).then(scatter)))));

// Classes and functions

class Vector {
  constructor(x, y) { this.x = x; this.y = y; }
  plus(other) { return new Vector((this.x + other.x) % 65521, (this.y + other.y) % 65519); }
}

operation("class-instances", 500000, (n) => {
  const trail = tabulate(256, (i) => new Vector(i, 1));
  for (let i = 0; i < n; i++) trail[i % 256] = trail[(i + 255) % 256].plus(new Vector(i % 100, 3));
  return trail.reduce((hash, { x, y }) => mix(mix(hash, x), y), 0);
});

class Account {
  #balance = 0;
  constructor(opening) { this.#add(opening); }
  #add(amount) { return this.#balance = (this.#balance + amount) % 1000003; }
  absorb(other) { return #balance in other ? this.#add(other.#balance) : -1; }
}

operation("private-members", 1000000, (n) => {
  const total = new Account(0);
  let hash = 0;
  for (let i = 0; i < n; i++) hash = mix(hash, total.absorb(new Account(i)));
  return hash;
});

class Shape {
  constructor(size) { this.size = size; }
  cost() { return this.size; }
}
class Outlined extends Shape {
  constructor(size) { super(size + 1); this.stroke = 2; }
  cost() { return super.cost() + this.stroke; }
}
class Filled extends Outlined {
  cost() { return 3 * super.cost(); }
}

operation("super-calls", 1000000, (n) => {
  let hash = 0;
  for (let i = 0; i < n; i++) hash = mix(hash, new Filled(i).cost());
  return hash;
});

class Thermometer {
  tenths = 0;
  get degrees() { return this.tenths / 10; }
  set degrees(value) { this.tenths = (value * 10) & 0xffff; }
}

operation("accessors", 1500000, (n) => {
  const meters = tabulate(8, () => new Thermometer());
  let hash = 0;
  for (let i = 0; i < n; i++) hash = mix(hash, meters[i % 8].degrees += i % 5);
  return hash;
});

operation("closures", 500000, (n) => {
  const counter = (count) => (step) => count += step;
  const counters = tabulate(64, counter);
  let hash = 0;
  for (let i = 0; i < n; i++) {
    counters[i % 64] = counter(i);
    hash = mix(hash, counters[scatter(i) % 64](3));
  }
  return hash;
});

operation("bind-call-apply", 200000, (n) => {
  function offset(a, b) { return this.base + a - b; }
  const owner = { base: 5 }, bound = tabulate(8, (i) => offset.bind(owner, i));
  let hash = 0;
  for (let i = 0; i < n; i++) {
    bound[i % 8] = offset.bind(owner, i);
    hash = mix(hash, bound[(i + 3) % 8](1) + offset.call(owner, i, 2) + offset.apply(owner, [3, i]));
  }
  return hash;
});

operation("arguments-object", 150000, (n) => {
  function sum() {
    let total = 0;
    for (let i = 0; i < arguments.length; i++) total += arguments[i];
    return total;
  }
  function sumOfTail() { return sum.apply(this, Array.prototype.slice.call(arguments, 1)); }
  let hash = 0;
  for (let i = 0; i < n; i++) hash = mix(hash, sum(i, 1) + sumOfTail(0, i, 2, 3));
  return hash;
});

operation("calls-polymorphic", 600000, (n) => {
  const handlers = [new Shape(1), new Outlined(2), new Filled(3), { cost: () => 4 }];
  let hash = 0;
  for (let i = 0; i < n; i++) hash = mix(hash, handlers[i % 4].cost());
  return hash;
});

operation("calls-megamorphic", 600000, (n) => {
  const handlers = tabulate(64, (kind) => ({ [`tag${kind}`]: true, kind, handle(x) { return x + this.kind; } }));
  let hash = 0;
  for (let i = 0; i < n; i++) hash = mix(hash, handlers[i % 64].handle(i));
  return hash;
});

operation("throw-catch", 6000, (n) => {
  function validate(i) {
    if (i % 2 === 0) throw new RangeError(`bad value ${i}`);
    return i;
  }
  let hash = 0;
  for (let i = 0; i < n; i++) {
    try {
      hash = mix(hash, validate(i));
    } catch (error) {
      hash = mixText(hash, error.message);
    }
  }
  return hash;
});

// Reflection and the rest of the library

operation("proxy-reflect", 50000, (n) => {
  let traps = 0;
  const observed = new Proxy({ x: 0, y: 1 }, {
    get(target, key, receiver) { traps++; return Reflect.get(target, key, receiver); },
    set(target, key, value) { traps++; return Reflect.set(target, key, value); },
  });
  for (let i = 0; i < n; i++) observed.x = mix(observed.x, observed.y + i);
  return mix(observed.x, traps);
});

operation("symbols", 50000, (n) => {
  const keys = tabulate(8, (i) => Symbol.for(WORDS[i])), slots = {};
  let hash = 0;
  for (let i = 0; i < n; i++) {
    slots[Symbol.for(word(i))] = i;
    hash = mixText(mix(hash, slots[keys[i % 8]] ?? 0), Symbol(word(i)).description);
  }
  return hash;
});

operation("bigint-modular", 20000, (n) => {
  const modulus = 2n ** 127n - 1n;
  let state = 3n;
  for (let i = 0; i < n; i++) state = (state * state + BigInt(i)) % modulus;
  return Number(state & 0x7fffffffn);
});

operation("date-fields", 6000, (n) => {
  let hash = 0;
  for (let i = 0; i < n; i++) {
    const date = new Date(Date.UTC(1990 + (i % 60), i % 12, 1 + (i % 28), i % 24));
    hash = mixText(mix(hash, date.getUTCDay() + date.getUTCFullYear()), date.toISOString());
  }
  return hash;
});

operation("math-exact", 400000, (n) => {
  let hash = 0;
  for (let i = 0; i < n; i++) {
    const x = scatter(i) / 16 - 500000;
    hash = mix(hash, Math.floor(Math.sqrt(Math.abs(x))) + Math.round(x) + Math.max(Math.ceil(x), i) + Math.clz32(i));
  }
  return hash;
});

// The serial number makes every source text new, so that no run is served from a cache of compiled code.
let serial = 0;

operation("new-function", 400, (n) => {
  let hash = 0;
  for (let i = 0; i < n; i++) {
    const name = `row${serial++}`;
    hash = mix(hash, new Function(name, `return ${name}.size > ${i % 9} ? ${name}.size * ${i} : -1;`)({ size: 5 }));
  }
  return hash;
});
