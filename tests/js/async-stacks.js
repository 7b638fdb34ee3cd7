// A stack names the builtins that it passes through, and goes on to the calls that await it.
const assert = require("assert");

const frames = error => error.stack.split("\n").slice(1).map(line => line.trim().replace(__filename, "file"));
const thrownBy = action => { try { action(); } catch (error) { return frames(error); } };
assert.strictEqual(thrownBy(() => JSON.parse("{"))[0], "at JSON.parse (<anonymous>)");
assert.strictEqual(thrownBy(() => "a".repeat(-1))[0], "at String.repeat (<anonymous>)");
assert.strictEqual(thrownBy(() => new Map(1))[0], "at new Map (<anonymous>)");
function make() { return Error("plain"); }
assert.match(frames(make.call())[0], /^at make \(file:9:/);
assert.ok(!frames(make.call())[1].includes("call"));

async function fail() {
  await null;
  throw new Error("late");
}
async function* produce() { yield await fail(); }
async function consume() {
  await 1;
  for await (const _ of produce());
}
async function gather() { await Promise.all([consume().then(value => value)]); }
async function pass() { return gather(); }
async function main() {
  for (let turn = 0; turn < 2; turn++) await (turn ? pass() : null);
}
main().catch(error => console.log(frames(error).map(frame => frame.replace(/:\d+\)/, ")")).join("\n")));
