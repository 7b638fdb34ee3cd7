// A young WeakMap's entries lie outside the heap, and go with it; the collector must not look at them afterwards.
const assert = require('assert');

const kept = new WeakMap(), keys = [];
for (let round = 0; round < 3000; round++) {
  const key = { round }, passing = new WeakMap();
  passing.set(key, [round]).set({}, key);
  assert.strictEqual(passing.get(key)[0], round);
  // Something else of the entries' size, for the allocator to put in their place.
  new Uint8Array(128).fill(round);
  if (round % 30 === 0) kept.set(keys[keys.push(key) - 1], { round });
}
for (const key of keys) assert.strictEqual(kept.get(key).round, key.round);
