// A guess that fails inside an inlined call goes on with every frame intact, and repeats no effect.

const assert = require("assert");

function check(compute, expected) {
  for (let turn = 0; turn < 8; turn++) compute(1);
  assert.deepStrictEqual(compute("s"), expected);
}

let calls = 0;
const inner = (value) => (calls++, value + 1);
const middle = (value, half) => [half, inner(value), half * 2];
check((value) => [middle(value, 0.5), calls], [[0.5, "s1", 1], 9]);

class Base {
  constructor(value) {
    this.next = value + 1;
    this.name = new.target.name;
  }
  get twice() {
    return this.next + this.next;
  }
  set twice(value) {
    this.next = value + 2;
  }
}
class Derived extends Base {}
check((value) => ({ ...new Derived(value) }), { next: "s1", name: "Derived" });
check((value) => new Base(value).twice, "s1s1");
check((value) => (new Base(0).twice = value), "s");

function ReturnsPrimitive(value) {
  this.value = value;
  return value + 3;
}
check((value) => new ReturnsPrimitive(value).value, "s");

const withRest = (first, ...rest) => [first + 4, rest];
check((value) => withRest(value, 1, 2, 3, 4, 5, 6), ["s4", [1, 2, 3, 4, 5, 6]]);

function forward(first) {
  "use strict";
  first += 5;
  return [first, withRest.apply(this, arguments)];
}
check((value) => forward(value, 7), ["s5", ["s4", [7]]]);
