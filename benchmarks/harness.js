// What the other files here share. `cargo xtask bench` joins this, one of them and a call of `main` into a program.
// Each operation does work linear (or n log n) in n and returns a checksum of that work.
// Output, one line each, tab-separated: name, best-of-3 ms at n, best-of-3 ms at 10n, checksum at 10n.
// An operation that throws, or whose checksum changes between runs, prints its name and "error".
"use strict";

const operations = [];

function operation(name, n, run) {
  operations.push({ name, n, run });
}

function mix(hash, integer) {
  return (Math.imul(hash ^ (hash >>> 15), 0x2c1b3c6d) + (integer | 0) + 1) | 0;
}

// Reads every eighth character from the end: enough to need the whole string, too little to dominate the time.
function mixText(hash, text) {
  for (let i = text.length - 1; i >= 0; i -= 8) hash = mix(hash, text.charCodeAt(i));
  return mix(hash, text.length);
}

function mixNumbers(hash, numbers) {
  for (let i = 0; i < numbers.length; i++) hash = mix(hash, numbers[i]);
  return hash;
}

// A fixed pseudo-random 24-bit integer for each index.
function scatter(i) {
  const product = Math.imul(i + 1, 0x9e3779b1);
  return Math.imul(product ^ (product >>> 15), 0x85ebca6b) >>> 8;
}

function tabulate(length, element) {
  const array = [];
  for (let i = 0; i < length; i++) array.push(element(i));
  return array;
}

const WORDS = ["alpha", "Bravo", "charlie", "Delta", "echo", "foxtrot", "Golf", "hotel"];
const WIDE_WORDS = ["\u03b1\u03bb\u03c6\u03b1", "\u043c\u0438\u0440", "\u4e16\u754c", "caf\u00e9", "\u{1f680}go"];
const word = (i) => WORDS[scatter(i) % WORDS.length];
const prose = (words) => tabulate(words, word).join(" ");
const user = (i) => ({ id: i, name: word(i), score: scatter(i) / 64, active: i % 3 === 0, tags: ["a\n", word(i + 1)] });

// Timing

async function measure({ n, run }) {
  const sizes = [n, 10 * n].map((size) => ({ size, best: Infinity, checksums: new Set() }));
  for (let round = 0; round < 3; round++) {
    for (const record of sizes) {
      const start = performance.now();
      record.checksums.add(await run(record.size));
      record.best = Math.min(record.best, performance.now() - start);
      if (record.checksums.size > 1) throw new Error("the checksum changed");
    }
  }
  const [small, large] = sizes;
  return [small.best.toFixed(3), large.best.toFixed(3), ...large.checksums].join("\t");
}

async function main(filters) {
  for (const entry of operations) {
    if (filters.length > 0 && !filters.some((filter) => entry.name.includes(filter))) continue;
    console.log(`${entry.name}\t${await measure(entry).catch(() => "error")}`);
  }
}
