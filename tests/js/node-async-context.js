// AsyncLocalStorage follows await, then, ticks, timers and I/O, and nothing else.
const { AsyncLocalStorage, AsyncResource } = require("async_hooks");
const storage = new AsyncLocalStorage();
const gate = Promise.withResolvers();

async function* twice() {
  yield storage.getStore();
  await null;
  yield storage.getStore();
}

async function follow() {
  const seen = [];
  const see = () => seen.push(storage.getStore());
  see(await 1), see(await gate.promise), see(await { then: (resolve) => resolve(see()) });
  await Promise.reject().catch(see).finally(see);
  for (const schedule of [process.nextTick, queueMicrotask, setImmediate, setTimeout, (done) => require("fs").stat(".", done)]) {
    await new Promise((resolve) => schedule(() => resolve(see())));
  }
  for await (const store of twice()) seen.push(store);
  seen.push(storage.exit(() => storage.getStore() ?? "-"), AsyncLocalStorage.snapshot()(() => storage.getStore()));
  return seen.join("");
}

const bound = storage.run("bound", () => AsyncResource.bind(() => storage.getStore()));
Promise.all([storage.run("a", follow), storage.run("b", follow)]).then((seen) => console.log(seen, storage.getStore(), bound()));
storage.run("resolver", gate.resolve);
queueMicrotask(() => storage.enterWith("entered"));
queueMicrotask(() => console.log("next job:", storage.getStore()));
