// Prints the commonest words of some files:
//   propfan examples/word-count.mjs README.md docs/*.md
import { readFile } from "node:fs/promises";

const files = process.argv.slice(2);
if (files.length === 0) {
  console.error("usage: word-count.mjs FILE...");
  process.exit(2);
}

const counts = new Map();
for (const text of await Promise.all(files.map((file) => readFile(file, "utf8")))) {
  for (const [word] of text.toLowerCase().matchAll(/\p{Letter}{4,}/gu)) counts.set(word, (counts.get(word) ?? 0) + 1);
}

for (const [word, count] of [...counts].sort((a, b) => b[1] - a[1]).slice(0, 10)) {
  console.log(`${String(count).padStart(6)} ${word}`);
}
