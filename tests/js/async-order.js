// The shortcuts for builtin promises take as many turns as the specification's steps do, and stop once a script could
// tell them apart.

const assert = require("assert");

async function turnsUntil(promise) {
  let turns = 0;
  let settled = false;
  const note = () => (settled = true);
  promise.then(note, note);
  for (; !settled; turns++) await 0;
  return turns;
}

async function* counter() {
  try {
    for (let i = 0; ; i++) yield await i;
  } finally {
    await 0;
  }
}

async function main() {
  const done = Promise.resolve();
  assert.strictEqual(await turnsUntil((async () => 1)()), 1);
  assert.strictEqual(await turnsUntil((async () => await done)()), 2);
  assert.strictEqual(await turnsUntil((async () => done)()), 3);
  assert.strictEqual(await turnsUntil(Promise.all([done, 1])), 2);

  const generator = counter();
  const results = await Promise.all([generator.next(), generator.next(), generator.return(9), generator.next()]);
  assert.strictEqual(results.map(({ value, done }) => `${value}:${done}`).join(), "0:false,1:false,9:true,undefined:true");

  const unusable = Object.defineProperty(Promise.resolve(), "constructor", { get() { throw "unusable"; } });
  const recovering = (async function* () {
    try { await unusable; } catch (error) { return error; }
  })();
  assert.strictEqual((await recovering.next()).value, "unusable");

  let asked = 0;
  const follower = new Promise((resolve) => resolve(done));
  Object.defineProperty(Promise, Symbol.species, { get: () => (asked++, Promise) });
  await follower;
  assert.strictEqual(asked, 1);
}

main().then(() => console.log("finished"));
