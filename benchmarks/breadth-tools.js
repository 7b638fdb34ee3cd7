// Forty idioms of parsers, bundlers, servers and utility libraries that the other two files leave out. It runs after
// harness.js.

// Strings

operation("string-append-and-peek", 10000, (n) => {
  let out = "", hash = 0;
  for (let i = 0; i < n; i++) {
    if (!out.endsWith("o")) out += " ";
    out += word(i);
    if (i % 2000 === 1999) [hash, out] = [mixText(hash, out), ""];
  }
  return hash;
});

operation("string-append-characters", 1000, (n) => {
  const line = prose(16);
  let hash = 0;
  for (let i = 0; i < n; i++) {
    let out = "";
    for (let at = 0; at < line.length; at++) out += line[at] === " " ? "\\ " : line[at];
    hash = mixText(hash, out);
  }
  return hash;
});

operation("string-tokens-as-keys", 40000, (n) => {
  const text = prose(4096) + " ", keywords = new Map([["echo", 1], ["Golf", 2]]), kinds = { alpha: 3, hotel: 4 };
  let hash = 0;
  for (let i = 0, at = 0; i < n; i++) {
    const end = text.indexOf(" ", at), token = text.slice(at, end);
    hash = mix(hash, keywords.get(token) ?? kinds[token] ?? 0);
    at = (end + 1) % text.length;
  }
  return hash;
});

operation("string-composite-keys", 20000, (n) => {
  const cells = new Map();
  for (let i = 0; i < n; i++) {
    const key = `${scatter(i) % 100},${scatter(i + 1) % 100}`;
    cells.set(key, (cells.get(key) ?? 0) + 1);
  }
  return mixNumbers(0, [...cells.values()]);
});

operation("string-camel-case", 10000, (n) => {
  const names = tabulate(16, (i) => `${word(i)}-${word(i + 1)}_${word(i + 2)}`);
  const capital = (part) => part.charAt(0).toUpperCase() + part.slice(1).toLowerCase();
  let hash = 0;
  for (let i = 0; i < n; i++) {
    hash = mixText(hash, names[i % 16].split(/[-_]/).map(capital).join("").replace(/([a-z])([A-Z])/g, "$1-$2"));
  }
  return hash;
});

operation("string-lines", 200, (n) => {
  const text = tabulate(100, (i) => `${" ".repeat(i % 8)}${prose(i % 12)}`).join("\n");
  let hash = 0;
  for (let i = 0; i < n; i++) {
    const lines = (text + i).split(i % 2 === 0 ? "\n" : /\r?\n/).map((line) => line.trim()).filter(Boolean);
    hash = mix(hash, lines.join("\n").length);
  }
  return hash;
});

operation("string-hex-bytes", 2000, (n) => {
  const bytes = Uint8Array.from(tabulate(32, scatter));
  let hash = 0;
  for (let i = 0; i < n; i++) {
    bytes[i % 32] = i;
    hash = mixText(hash, Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join(""));
  }
  return hash;
});

operation("string-locale-compare", 2000, (n) =>
  tabulate(n, (i) => word(i).toLowerCase() + scatter(i)).sort((a, b) => a.localeCompare(b)).reduce(mixText, 0));

operation("string-from-bytes", 1000, (n) => {
  const bytes = Uint8Array.from(tabulate(512, scatter));
  let hash = 0;
  for (let i = 0; i < n; i++) hash = mixText(hash, String.fromCharCode.apply(null, bytes.subarray(i % 64)));
  return hash;
});

operation("string-wide-search", 20000, (n) => {
  const lines = tabulate(16, (i) => `${WIDE_WORDS[i % 3]} ${prose(8)}`);
  let hash = 0;
  for (let i = 0; i < n; i++) {
    const line = lines[i % 16];
    hash = mixText(mix(hash, line.indexOf("hotel") + line.lastIndexOf(" ")), line.slice(4).toLowerCase());
  }
  return hash;
});

// Regular expressions and JSON

operation("regexp-test-characters", 100000, (n) => {
  const text = prose(64) + " 12.5";
  let hash = 0;
  for (let i = 0; i < n; i++) {
    const character = text[i % text.length];
    hash = mix(hash, /\s/.test(character) ? 1 : /[a-z]/i.test(character) ? 2 : 3);
  }
  return hash;
});

operation("regexp-lex-by-slices", 100, (n) => {
  const rules = [/^\s+/, /^(#{1,6}) ([^\n]*)/, /^\*\*([^*]+)\*\*/, /^[^\s*#]+/], page = `# Title\n${prose(100)} **bold** `;
  let hash = 0;
  for (let i = 0; i < n; i++) {
    for (let rest = page + i, match; rest; rest = rest.substring(match[0].length)) {
      for (const rule of rules) if ((match = rule.exec(rest))) break;
      hash = mix(hash, match.length);
    }
  }
  return hash;
});

operation("regexp-validate", 20000, (n) => {
  const rules = [/^[\w.+-]+@[a-z\d-]+(?:\.[a-z\d-]+)+$/i, /^(?:(?:25[0-5]|2[0-4]\d|1?\d?\d)(?:\.|$)){4}$/,
    /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i, /^(?:break|case|catch|class|const|continue|else|export)$/];
  const texts = ["ann.lee+x@mail.example.org", "192.0.2.254", "123e4567-e89b-12d3-a456-426614174000", "continue", "no"];
  let hash = 0;
  for (let i = 0; i < n; i++) for (const rule of rules) hash = mix(hash, rule.test(texts[i % 5]));
  return hash;
});

operation("regexp-trim-and-collapse", 10000, (n) => {
  const texts = tabulate(16, (i) => `  ${prose(6)}   /* ${word(i)} */ ${prose(2)} `);
  let hash = 0;
  for (let i = 0; i < n; i++) {
    hash = mixText(hash, texts[i % 16].replace(/\/\*[\s\S]*?\*\//g, "").replace(/^\s+|\s+$/g, "").replace(/\s+/g, " "));
  }
  return hash;
});

operation("regexp-flags-source", 10000, (n) => {
  const patterns = [/a+b/i, /\d{2}\/x/m, /[^"]*/];
  let hash = 0;
  for (let i = 0; i < n; i++) {
    const { source, flags, global } = patterns[i % 3];
    hash = mixText(hash + global, String(new RegExp(source, `${flags}g`)));
  }
  return hash;
});

operation("json-small-values", 20000, (n) => {
  let hash = 0;
  for (let i = 0; i < n; i++) {
    hash = mixText(hash, JSON.stringify(word(i)) + JSON.stringify([i, word(i)]));
    hash = mix(hash, JSON.parse(JSON.stringify({ id: i, tags: ["a"] })).id);
  }
  return hash;
});

// Arrays

operation("array-sort-short", 10000, (n) => {
  let hash = 0;
  for (let i = 0; i < n; i++) {
    hash = mixText(hash, [word(i), word(i + 1), word(i + 2), word(i + 3)].sort()[1]);
    hash = mix(hash, [scatter(i), scatter(i + 1), scatter(i + 2)].sort((a, b) => b - a)[0]);
  }
  return hash;
});

operation("array-unique", 5000, (n) => {
  const words = tabulate(24, word);
  let hash = 0;
  for (let i = 0; i < n; i++) {
    hash = mix(hash, Array.from(new Set(words)).length + words.filter((x, at) => words.indexOf(x) === at).length);
  }
  return hash;
});

operation("array-push-apply", 20000, (n) => {
  const part = tabulate(6, user);
  let hash = 0;
  for (let i = 0; i < n; i++) {
    const all = [];
    all.push.apply(all, part);
    all.push(...part);
    hash = mix(hash, [].concat.apply([], [all, part]).length + Math.max(...[i % 9, 3, 4]));
  }
  return hash;
});

operation("array-reuse", 20000, (n) => {
  const stack = [], nodes = tabulate(8, user);
  let hash = 0;
  for (let i = 0; i < n; i++) {
    for (const node of nodes) stack.push(node);
    stack.splice(stack.indexOf(nodes[i % 8]), 1);
    hash = mix(hash, stack.at(-1).id + stack.shift().id + stack.reverse()[0].id);
    stack.length = 0;
  }
  return hash;
});

operation("array-unshift-long", 2000, (n) => {
  const path = [];
  for (let i = 0; i < n; i++) path.unshift(word(i));
  return path.reduce(mixText, 0);
});

operation("array-sized", 50000, (n) => {
  let hash = 0;
  for (let i = 0; i < n; i++) {
    const row = Array(1 + (i % 8));
    for (let at = 0; at < row.length; at++) row[at] = at + i;
    hash = mixNumbers(hash, row);
  }
  return hash;
});

operation("typed-array-scratch", 10000, (n) => {
  let hash = 0;
  for (let i = 0; i < n; i++) {
    const bytes = new Uint8Array(16), view = new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
    view.setUint32(4, i);
    hash = mix(hash, new Uint32Array(bytes.buffer)[1] + new Float64Array([i, 2, 3])[0] + ArrayBuffer.isView(view));
  }
  return hash;
});

// Collections and objects

operation("map-lru", 40000, (n) => {
  const cache = new Map();
  let hash = 0;
  for (let i = 0; i < n; i++) {
    const key = scatter(i) % 512;
    hash = mix(hash, cache.delete(key));
    cache.set(key, i);
    if (cache.size > 256) cache.delete(cache.keys().next().value);
  }
  return hash;
});

operation("map-short-lived", 20000, (n) => {
  const nodes = tabulate(8, user);
  let hash = 0;
  for (let i = 0; i < n; i++) {
    const scope = new Map().set(word(i), i).set("x", 1), seen = new Set().add(nodes[i % 8]), visited = new WeakSet();
    hash = mix(hash, scope.size + seen.has(nodes[3]) + visited.add(nodes[i % 8]).has(nodes[2]));
  }
  return hash;
});

operation("object-deep-clone", 5000, (n) => {
  const clone = (value) => {
    if (Array.isArray(value)) return value.map(clone);
    if (typeof value !== "object") return value;
    const copy = Object.create(Object.getPrototypeOf(value));
    for (const key of Object.keys(value)) if (Object.hasOwn(value, key)) copy[key] = clone(value[key]);
    return copy;
  };
  const tree = { owner: user(1), members: tabulate(2, user) };
  let hash = 0;
  for (let i = 0; i < n; i++) hash = mix(hash, clone(tree).members[i % 2].id);
  return hash;
});

operation("object-reflection", 10000, (n) => {
  const record = user(3);
  let hash = 0;
  for (let i = 0; i < n; i++) {
    hash = mix(hash, Reflect.ownKeys(record).length + Object.getOwnPropertyNames(record).length);
    hash = mix(hash, Object.getOwnPropertySymbols(record).length + record.propertyIsEnumerable("id"));
    hash = mix(hash, Object.isFrozen(record) + Object.is(record.id, i) + Object.values(record).length);
  }
  return hash;
});

operation("object-null-prototype", 10000, (n) => {
  let hash = 0;
  for (let i = 0; i < n; i++) {
    const names = Object.create(null);
    for (let at = 0; at < 5; at++) names[word(i + at)] = at;
    for (const name in names) hash = mix(hash, names[name]);
  }
  return hash;
});

operation("for-in-inherited", 10000, (n) => {
  function Options(depth) { this.depth = depth; this.width = 80; }
  Options.prototype.describe = function () {};
  let hash = 0;
  for (let i = 0; i < n; i++) {
    const options = new Options(i);
    for (const key in options) if (options.hasOwnProperty(key)) hash = mix(hash, options[key]);
    for (const index in [1, 2, 3]) hash = mix(hash, index);
  }
  return hash;
});

operation("object-transpiled-classes", 20000, (n) => {
  function Base(id) { this.id = id; }
  function Derived(id) { return Reflect.construct(Base, [id], Derived); }
  Object.setPrototypeOf(Derived.prototype, Base.prototype);
  let hash = 0;
  for (let i = 0; i < n; i++) {
    const object = Object.defineProperty(new Derived(i), "size", { value: 2, writable: true, enumerable: true });
    hash = mix(hash, Reflect.apply(mix, null, [object.id, object.size]) + Base.prototype.isPrototypeOf(object));
  }
  return hash;
});

operation("proxy-arrays", 1000, (n) => {
  const traps = { get: Reflect.get, set: Reflect.set, has: Reflect.has, ownKeys: Reflect.ownKeys };
  let hash = 0;
  for (let i = 0; i < n; i++) {
    const list = new Proxy([1, 2, 3], traps);
    list.push(i);
    hash = mix(hash, list.map((x) => x + 1).length + Object.keys(list).length + [...list][3]);
  }
  return hash;
});

// Control flow

operation("error-subclass-stack", 1000, (n) => {
  class ParseError extends Error {
    constructor(message, cause) { super(message, { cause }); this.name = "ParseError"; }
  }
  let hash = 0;
  for (let i = 0; i < n; i++) {
    const error = new ParseError(word(i), i);
    hash = mixText(hash + error.cause, i % 4 === 0 ? typeof error.stack : String(error));
  }
  return hash;
});

operation("generator-manual", 20000, (n) => {
  function* steps(first) { return (yield (yield first) + 1) + 2; }
  let hash = 0;
  for (let i = 0; i < n; i++) {
    const run = steps(i);
    for (let step = run.next(); !step.done; step = run.next(step.value)) hash = mix(hash, step.value);
  }
  return hash;
});

operation("promise-callbacks", 5000, async (n) => {
  const read = (i) => new Promise((resolve) => resolve({ size: i }));
  let hash = 0;
  for (let i = 0; i < n; i++) {
    const [first] = await Promise.allSettled([read(i).then(({ size }) => read(size + 1)), read(2)]);
    hash = mix(hash, first.value.size);
  }
  return hash;
});

// Numbers and dates

operation("math-transcendental", 50000, (n) => {
  let hash = 0;
  for (let i = 0; i < n; i++) {
    const x = (i % 1000) / 100 + 0.5;
    hash = mix(hash, Math.sin(x) * Math.cos(x) * 99 + Math.exp(-x) + Math.log(x) + Math.atan2(x, 2) + Math.hypot(x, 3));
  }
  return hash;
});

operation("math-small-steps", 200000, (n) => {
  let hash = 0;
  for (let i = 0; i < n; i++) hash = mix(hash, Math.sign(i % 3) + Math.min(i, 9, i % 7) + Math.floor(Math.random()));
  return hash;
});

operation("number-tests", 200000, (n) => {
  const values = [1, 2.5, NaN, "3", null, 2 ** 40, Infinity, -7];
  let hash = 0;
  for (let i = 0; i < n; i++) {
    const value = values[i % 8];
    hash = mix(hash, Number.isInteger(value) + Number.isFinite(value) + Number.isNaN(value) + isNaN(value));
    hash = mix(hash, Number.isSafeInteger(value) + Boolean(value) + Number(value));
  }
  return hash;
});

operation("bigint-64-bit", 30000, (n) => {
  let state = 0xcbf29ce484222325n;
  for (let i = 0; i < n; i++) {
    state = BigInt.asUintN(64, (state ^ BigInt(i & 255)) * 0x100000001b3n);
    state = (state + (state >> 33n)) & 0xffffffffffffffffn;
  }
  return Number(state % 1000003n);
});

operation("bigint-text", 5000, (n) => {
  let hash = 0;
  for (let i = 0; i < n; i++) {
    const amount = BigInt(`${scatter(i)}00000000${i}`) * 10n ** BigInt(i % 18);
    hash = mixText(hash, `${BigInt(`0x${amount.toString(16)}`) / 7n}`);
  }
  return hash;
});

operation("date-local", 10000, (n) => {
  let hash = 0;
  for (let i = 0; i < n; i++) {
    const date = new Date(2000 + (i % 30), i % 12, 1 + (i % 28), 12);
    hash = mix(hash, date.getFullYear() + date.getMonth() + date.getDay() + (date < Date.now()) * 0 + (+date % 1000));
  }
  return hash;
});
