// Forty operations that breadth.js leaves out. It runs after harness.js.

// Strings

operation("string-compare-sort", 6000, (n) => tabulate(n, (i) => word(i) + scatter(i)).sort().reduce(mixText, 0));

operation("string-affixes", 100000, (n) => {
  const paths = tabulate(32, (i) => `/${word(i)}/${word(i + 1)}/${word(i + 2)}.${i % 2 === 0 ? "js" : "json"}`);
  let hash = 0;
  for (let i = 0; i < n; i++) {
    const path = paths[i % 32];
    hash = mix(hash, path.startsWith("/echo") + path.endsWith(".js") + path.includes("Golf") + path.lastIndexOf("/"));
  }
  return hash;
});

operation("string-from-codes", 60000, (n) => {
  let hash = 0;
  for (let i = 0; i < n; i++) {
    const text = String.fromCharCode(97 + (i % 26), 48 + (i % 10)) + String.fromCodePoint(0x1f600 + (i % 64));
    hash = mix(hash, text.codePointAt(2) + text.at(0).charCodeAt(0));
  }
  return hash;
});

operation("string-repeat-concat", 60000, (n) => {
  let hash = 0;
  for (let i = 0; i < n; i++) hash = mixText(hash, "  ".repeat(i % 12).concat(word(i), ":", "\n").trimEnd());
  return hash;
});

operation("string-characters", 10000, (n) => {
  const lines = tabulate(8, (i) => prose(i + 1));
  let hash = 0;
  for (let i = 0; i < n; i++) hash = mixText(hash, lines[i % 8].split("").reverse().join("")) + [...word(i)].length;
  return hash;
});

operation("string-normalize", 2000, (n) => {
  const text = "caf\u00e9 na\u00efve \u212b plain words ".repeat(n * 4);
  return mixText(mixText(0, text.normalize("NFD")), text.normalize("NFC").toWellFormed());
});

operation("string-switch", 200000, (n) => {
  const names = prose(64).split(" ");
  let hash = 0;
  for (let i = 0; i < n; i++) {
    switch (names[i % 64]) {
      case "alpha": hash = mix(hash, 1); break;
      case "Bravo": hash = mix(hash, 2); break;
      case "Delta": hash = mix(hash, 3); break;
      case "hotel": hash = mix(hash, 4); break;
      default: hash = mix(hash, 5);
    }
  }
  return hash;
});

operation("tagged-templates", 40000, (n) => {
  const tag = (strings, ...values) => strings.reduce((text, part, i) => text + values[i - 1] + part);
  let hash = 0;
  for (let i = 0; i < n; i++) hash = mixText(mixText(hash, tag`a${i}b${word(i)}c`), String.raw`\d${i}\n`);
  return hash;
});

operation("uri-coding", 8000, (n) => {
  const queries = tabulate(16, (i) => `${prose(4)}/${WIDE_WORDS[i % 5]}?id=${i}`);
  let hash = 0;
  for (let i = 0; i < n; i++) {
    const encoded = encodeURIComponent(queries[i % 16]);
    hash = mixText(mixText(hash, encoded), decodeURIComponent(encoded));
  }
  return hash;
});

operation("number-radix", 20000, (n) => {
  let hash = 0;
  for (let i = 0; i < n; i++) {
    const hex = scatter(i).toString(16);
    hash = mixText(mix(hash, parseInt(hex, 16)), i.toString(2) + (scatter(i) / 7).toPrecision(6));
  }
  return hash;
});

// JSON and regular expressions

operation("json-indent-replacer", 3000, (n) => {
  const text = JSON.stringify(tabulate(n, user), (key, value) => (key === "active" ? undefined : value), 2);
  return mixText(0, text);
});

operation("json-reviver", 2000, (n) => {
  const users = JSON.parse(JSON.stringify(tabulate(n, user)), (key, value) => (key === "id" ? value + 1 : value));
  return users.reduce((hash, { id }) => mix(hash, id), 0);
});

operation("regexp-split-match", 5000, (n) => {
  const lines = tabulate(16, (i) => `${prose(4)},  ${i} ; ${scatter(i)}`);
  let hash = 0;
  for (let i = 0; i < n; i++) {
    const line = lines[i % 16];
    hash = mix(hash, line.split(/\s*[,;]\s*|\s/).length + line.match(/\d+/g).length + line.search(/[A-Z]/));
  }
  return hash;
});

operation("regexp-escape-html", 20000, (n) => {
  const entities = { "&": "&amp;", "<": "&lt;", ">": "&gt;" };
  const texts = tabulate(16, (i) => (i % 4 === 0 ? `<b>${prose(3)}</b> & co` : prose(5)));
  let hash = 0;
  for (let i = 0; i < n; i++) hash = mixText(hash, texts[i % 16].replace(/[&<>]/g, (found) => entities[found]));
  return hash;
});

operation("regexp-unicode", 10000, (n) => {
  const text = tabulate(n * 2, (i) => WIDE_WORDS[scatter(i) % 5]).join(", ");
  return text.match(/(?<=, )\p{L}+/gu).reduce(mixText, 0);
});

operation("regexp-construct", 10000, (n) => {
  let hash = 0;
  for (let i = 0; i < n; i++) hash = mix(hash, new RegExp(`^${word(i)}\\b`, "i").test("echo off"));
  return hash;
});

// Arrays

operation("array-slice-concat", 50000, (n) => {
  const values = tabulate(24, user);
  let hash = 0;
  for (let i = 0; i < n; i++) hash = mix(hash, values.slice(i % 20).concat(values.slice(0, 3), i).length);
  return hash;
});

operation("array-find-some-every", 20000, (n) => {
  const users = tabulate(32, user);
  let hash = 0;
  for (let i = 0; i < n; i++) {
    const id = i % 32, is = (user) => user.id === id;
    hash = mix(hash, users.find(is).score + users.findLastIndex(is) + users.some(is) + users.every(is));
  }
  return hash;
});

operation("array-copying", 10000, (n) => {
  const values = tabulate(16, scatter);
  let hash = 0;
  for (let i = 0; i < n; i++) {
    hash = mix(hash, values.with(i % 16, i).toReversed().toSpliced(2, 3).toSorted((a, b) => a - b).at(-2));
  }
  return hash;
});

operation("array-fill-grid", 3000, (n) => {
  let hash = 0;
  for (let i = 0; i < n; i++) {
    const grid = Array.from({ length: 16 }, (_, row) => new Array(32).fill(row + i));
    hash = mix(hash, grid[i % 16].copyWithin(0, 8).lastIndexOf(i));
  }
  return hash;
});

operation("array-sort-records", 6000, (n) =>
  tabulate(n, user).sort((a, b) => (a.name < b.name ? -1 : a.name > b.name ? 1 : a.score - b.score))
    .reduce((hash, { id }) => mix(hash, id), 0));

operation("array-entries", 10000, (n) => {
  const values = tabulate(16, scatter);
  let hash = 0;
  for (let i = 0; i < n; i++) for (const [index, value] of values.entries()) hash = mix(hash, index + value);
  return hash;
});

operation("array-join-numbers", 10000, (n) => {
  const point = tabulate(12, scatter);
  let hash = 0;
  for (let i = 0; i < n; i++) {
    point[i % 12] = i;
    hash = mixText(hash, point.join());
  }
  return hash;
});

operation("typed-array-methods", 10000, (n) => {
  const bytes = Uint8Array.from(tabulate(256, scatter));
  let hash = 0;
  for (let i = 0; i < n; i++) {
    const block = new Uint8Array(64);
    block.set(bytes.subarray(i % 128, (i % 128) + 48), 8);
    hash = mix(hash, block.fill(i, 0, 4).slice(2, 40).indexOf(i & 255) + block[20]);
  }
  return hash;
});

operation("typed-array-sort", 30000, (n) => mixNumbers(0, Float64Array.from(tabulate(n, scatter)).map((x) => x / 3).sort()));

// Collections and objects

operation("map-iteration", 5000, (n) => {
  const map = new Map(tabulate(16, (i) => [word(i) + i, i]));
  let hash = 0;
  for (let i = 0; i < n; i++) {
    for (const [key, value] of map) hash = mix(hash, key.length + value);
    map.forEach((value) => { hash = mix(hash, value); });
  }
  return hash;
});

operation("map-object-keys", 150000, (n) => {
  const nodes = tabulate(1000, user), depths = new Map(), seen = new Set();
  let hash = 0;
  for (let i = 0; i < n; i++) {
    const node = nodes[scatter(i) % 1000];
    if (!seen.has(node)) seen.add(node);
    depths.set(node, hash = mix(hash, depths.get(node) ?? 0));
  }
  return hash;
});

operation("collections-small", 15000, (n) => {
  const names = WORDS.slice(0, 5), base = new Map(names.map((name, i) => [name, i]));
  let hash = 0;
  for (let i = 0; i < n; i++) hash = mix(hash, new Set(names).add(word(i)).size + new Map(base).set(i, 1).size);
  return hash;
});

operation("set-algebra", 1500, (n) => {
  const evens = new Set(tabulate(32, (i) => 2 * i)), thirds = new Set(tabulate(32, (i) => 3 * i));
  let hash = 0;
  for (let i = 0; i < n; i++) {
    hash = mix(hash, evens.union(thirds).size + evens.intersection(thirds).size + evens.difference(thirds).size);
  }
  return hash;
});

operation("group-by", 30000, (n) => {
  const users = tabulate(n, user);
  return mix(Object.groupBy(users, ({ name }) => name).echo.length, Map.groupBy(users, ({ id }) => id % 100).size);
});

operation("object-from-entries", 20000, (n) => {
  let hash = 0;
  for (let i = 0; i < n; i++) {
    const doubled = Object.fromEntries(Object.entries({ x: i, y: 2, z: 3 }).map(([key, value]) => [key, 2 * value]));
    hash = mix(hash, doubled.x + doubled.z);
  }
  return hash;
});

operation("object-define-freeze", 15000, (n) => {
  const prototype = { scale: 3 }, get = function () { return this.id * this.scale; };
  let hash = 0;
  for (let i = 0; i < n; i++) {
    const object = Object.create(prototype);
    Object.defineProperty(object, "id", { value: i, enumerable: true });
    Object.defineProperty(object, "scaled", { get, configurable: true });
    hash = mix(hash, Object.freeze(object).scaled + Object.getOwnPropertyDescriptor(object, "id").value);
  }
  return hash;
});

operation("type-tests", 80000, (n) => {
  const { toString, hasOwnProperty } = Object.prototype;
  const values = [[], { echo: 1 }, new Date(0), /x/, () => 1, new Map(), new Error("x"), { Golf: 2 }];
  let hash = 0;
  for (let i = 0; i < n; i++) {
    const value = values[i % 8];
    hash = mix(hash, toString.call(value).length + hasOwnProperty.call(value, word(i)) + Array.isArray(value));
    hash = mix(hash, (value instanceof Error) + (Object.getPrototypeOf(value) === Object.prototype));
  }
  return hash;
});

operation("object-integer-keys", 60000, (n) => {
  const byId = {};
  for (let i = 0; i < n; i++) byId[scatter(i) % (4 * n)] = i;
  let hash = 0;
  for (const id in byId) hash = mix(hash, byId[id]);
  return hash;
});

// Control flow

operation("custom-iterators", 100000, (n) => {
  const range = (limit) => ({
    [Symbol.iterator]() {
      let at = 0;
      return { next: () => (at < limit ? { value: at++, done: false } : { value: undefined, done: true }) };
    },
  });
  let hash = 0;
  for (const value of range(n)) hash = mix(hash, value);
  return mixNumbers(hash, [...range(n)]);
});

operation("generator-delegation", 1500, (n) => {
  function* leaves(depth) {
    if (depth === 0) return yield 1;
    yield* leaves(depth - 1);
    yield* leaves(depth - 1);
  }
  let hash = 0;
  for (let i = 0; i < n; i++) for (const leaf of leaves(4)) hash = mix(hash, leaf);
  return hash;
});

operation("async-iteration", 20000, async (n) => {
  async function* pages() { for (let i = 0; i < n; i++) yield scatter(i); }
  let hash = 0;
  for await (const page of pages()) hash = mix(hash, page);
  return hash;
});

operation("promise-chains", 10000, async (n) => {
  let hash = 0;
  for (let i = 0; i < n; i++) {
    const attempt = new Promise((resolve, reject) => (i % 4 === 0 ? reject(i) : resolve(-i)));
    hash = mix(hash, await Promise.race([attempt.catch(scatter).finally(() => {}), new Promise(() => {})]));
  }
  return hash;
});

// Numbers and dates

operation("bigint-wide", 5000, (n) => {
  const prime = 2n ** 255n - 19n, mask = (1n << 64n) - 1n;
  let x = 9n, hash = 0;
  for (let i = 0; i < n; i++) {
    x = (x * x * 486662n + (x >> 3n) - BigInt(i)) % prime;
    hash = mix(hash, Number(BigInt.asUintN(31, (x ^ (x << 7n)) & mask)));
  }
  return mixText(hash, x.toString(16) + x);
});

operation("date-parse-set", 10000, (n) => {
  const stamps = tabulate(64, (i) => new Date(scatter(i) * 1e5).toISOString());
  let hash = 0;
  for (let i = 0; i < n; i++) {
    const date = new Date(stamps[i % 64]);
    date.setUTCDate(date.getUTCDate() + (i % 40));
    hash = mix(hash, date.getTime() / 1000 + date.getDate() + date.getHours());
  }
  return hash;
});
