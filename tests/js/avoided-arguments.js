// Functions that make no arguments object behave as if they had one.

const assert = require("assert");

function sloppy(a) {
  return [arguments.length, arguments[0], arguments[2], arguments["length"], arguments["callee"] === sloppy, a].join();
}
assert.strictEqual(sloppy(1, 2), "2,1,,2,true,1");

function strict(a) {
  "use strict";
  a = 5;
  return arguments[0] + a;
}
assert.strictEqual(strict(1), 6);

function mapped(a, b) {
  a = 5;
  arguments[1] = 6;
  return [arguments[0], b].join();
}
assert.strictEqual(mapped(1, 2), "5,6");
assert.strictEqual(mapped(), ",");

function mappedByClosure(a) {
  (() => (a = 5))();
  return arguments[0];
}
assert.strictEqual(mappedByClosure(1), 5);

function redeclared(a, b) {
  function a() {}
  var b = 5;
  return typeof arguments[0] + arguments[1];
}
assert.strictEqual(redeclared(1, 2), "function5");

function readByClosure(a) {
  return (() => a)() + arguments.length;
}
assert.strictEqual(readByClosure(10, 0), 12);

function forward() {
  const result = this.target.apply(this, arguments);
  return [result, this.target.apply(this, arguments), arguments.length, arguments[0]].join();
}
assert.strictEqual(forward.call({ target: (a, b) => a + b }, 1, 2), "3,3,2,1");
const meddler = { apply: (_, list) => ((list.length = 9), ++list[0]) };
assert.strictEqual(forward.call({ target: meddler }, 1, 2), "2,3,9,3");

function receiver() {
  return arguments[0]();
}
assert.strictEqual(receiver(function () { return this.length; }, 0, 0), 3);
