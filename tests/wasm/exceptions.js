// Exceptions cross the boundary in both directions, and keep their identity.
"use strict";
const assert = require("node:assert/strict");
const { i32, i64, externref, exnref, op, signature, instantiate } = require("./support/binary.js");
const { Tag, Exception, JSTag, RuntimeError } = WebAssembly;

const tag = new Tag({ parameters: ["i32"] });
let action;
const attempt = op.call(0);
const wasm = instantiate(
  {
    types: [
      signature([]),
      signature([i32]),
      signature([], [i32]),
      signature([externref]),
      signature([], [externref]),
      signature([i64, externref]),
    ],
    imports: [
      ["act", "function", 0],
      ["tag", "tag", [0, 1]],
      ["JSTag", "tag", [0, 3]],
    ],
    tags: [5],
    functions: [
      ["raise", 1, op.get(0), op.throw(0)],
      ["raiseOwn", 5, op.get(0), op.get(1), op.throw(2)],
      ["raiseValue", 3, op.get(0), op.throw(1)],
      ["catchTag", 2, op.block(i32), op.tryCatch(0, attempt), op.constant(-1), op.end],
      ["catchValue", 4, op.block(externref), op.tryCatch(1, attempt), op.unreachable, op.end],
      ["catchAll", 2, op.block(), op.tryCatchAll(attempt), op.constant(0), op.return, op.end, op.constant(1)],
      ["rethrow", 0, op.block(exnref), op.tryCatchRef(attempt), op.return, op.end, op.throwRef],
      ["trap", 0, op.unreachable],
    ],
    exports: [
      ["own", "tag", 2],
      ["tag", "tag", 0],
    ],
  },
  { act: () => action(), tag, JSTag },
);

function thrownBy(f) {
  try {
    f();
  } catch (thrown) {
    return thrown;
  }
  assert.fail("nothing was thrown");
}
const throwing = (value, f) => (
  (action = () => {
    throw value;
  }),
  f()
);

const raised = thrownBy(() => wasm.raise(7));
assert.ok(raised instanceof Exception && wasm.tag === tag);
assert.deepEqual(
  [raised.is(tag), raised.is(wasm.own), raised.getArg(tag, 0), raised.stack],
  [true, false, 7, undefined],
);
assert.throws(() => raised.getArg(tag, 1), RangeError);
assert.throws(() => raised.getArg(wasm.own, 0), TypeError);
const own = thrownBy(() => wasm.raiseOwn(5n, wasm));
assert.ok(own.getArg(wasm.own, 0) === 5n && own.getArg(wasm.own, 1) === wasm);
assert.equal(
  thrownBy(() => wasm.raiseValue("plain")),
  "plain",
);

assert.equal(throwing(new Exception(tag, [9]), wasm.catchTag), 9);
assert.equal(throwing(raised, wasm.catchTag), 7);
for (const value of [new Error("why"), null, undefined, 3, own, new Exception(tag, [1])]) {
  assert.equal(throwing(value, wasm.catchAll), 1);
  assert.equal(
    thrownBy(() => throwing(value, wasm.rethrow)),
    value,
  );
  if (!(value instanceof Exception)) assert.equal(throwing(value, wasm.catchValue), value);
}
action = wasm.trap;
assert.throws(wasm.catchAll, RuntimeError);

assert.throws(() => new Exception(tag, []), TypeError);
assert.throws(() => new Exception(JSTag, [1]), TypeError);
assert.throws(() => new Tag({ parameters: ["text"] }), TypeError);
assert.match(new Exception(tag, [1], { traceStack: true }).stack, /exceptions\.js/);
