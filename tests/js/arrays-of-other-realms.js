// Arrays of every realm share the fast paths, until any realm changes what those skip.
const assert = require('assert');
const vm = require('vm');

const other = vm.createContext();
const foreign = vm.runInContext('[1, , 3]', other);
const observe = (array) => [array[1], [...array].join(), array.map((x) => x).constructor.name, 'x'.realm].join('|');
const observeThere = vm.runInContext(`(${observe})`, other);

function check(here, there, ofOwn) {
  for (let round = 0; round < 300; round++) {
    assert.strictEqual(observe(foreign), here);
    assert.strictEqual(observeThere(foreign), there);
    assert.strictEqual(observe([1, , 3]), ofOwn);
  }
}

const PLAIN = '|1,,3|Array|';
check(PLAIN, PLAIN, PLAIN);
assert.ok(Array.prototype.slice.call(foreign) instanceof Array);

vm.runInContext('String.prototype.realm = "there"', other);
check(PLAIN, PLAIN + 'there', PLAIN);

vm.runInContext('Array.prototype[1] = "inherited"', other);
check('inherited|1,inherited,3|Array|', 'inherited|1,inherited,3|Array|there', PLAIN);

vm.runInContext('Array.prototype[Symbol.iterator] = function* () { yield "mine"; }', other);
vm.runInContext('Array.prototype.constructor = class Other extends Array {}', other);
assert.strictEqual([...foreign].join(), 'mine');
assert.strictEqual(Array.prototype.map.call(foreign, (x) => x).constructor.name, 'Other');
assert.strictEqual(observe([1, , 3]), PLAIN);
