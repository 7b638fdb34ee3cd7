// An error keeps the frames that it was made in, and formats them on demand.
const assert = require("assert");

const callers = error => error.stack.split("\n").slice(1, 3).map(line => line.match(/at (.*) \(/)[1]);
class Refusal extends Error {}
class Door {
  open() { return [0].map(function knock() { return new Refusal("locked"); })[0]; }
}
const refusal = new Door().open();
assert.deepStrictEqual(callers(refusal), ["knock", "Array.map"]);
assert.match(refusal.stack, /^Error: locked\n {4}at knock \(.*error-stacks\.js:7:\d+\)/);
refusal.stack = undefined;
assert.deepStrictEqual([refusal.stack, Object.keys(refusal)], [undefined, []]);

function inner(cut) {
  const holder = {};
  Error.captureStackTrace(holder, cut);
  return holder;
}
function middle(cut) { return [inner(cut)][0]; }
function outer(cut) { return [middle(cut)][0]; }
assert.deepStrictEqual(callers(outer()), ["inner", "middle"]);
assert.deepStrictEqual(callers(outer(inner)), ["middle", "outer"]);
assert.strictEqual(outer(Refusal).stack, "Error");

Error.stackTraceLimit = 1;
Error.prepareStackTrace = (_, sites) => sites.map(site => [site.getFunctionName(), site.getLineNumber()]);
assert.deepStrictEqual(outer().stack, [["inner", 17]]);
