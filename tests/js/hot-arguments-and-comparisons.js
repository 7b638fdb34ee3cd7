// Operations that optimized code does inline, with the operands that its fast paths must not mistake.
const assert = require('assert');

function hot(work, expected) {
  for (let round = 0; round < 2500; round++) {
    const result = work(round);
    if (round % 50 === 0 || round > 2495) assert.deepStrictEqual(result, expected);
  }
}

function sloppy(a) { return arguments; }
function strict() { 'use strict'; return arguments; }
function aliased(a) { const all = arguments; a = 5; return all[0] + all.length; }
function escapes(flip) { 'use strict'; const all = arguments; const sum = all[1] + all[2]; return flip ? all : sum; }
hot(() => [Object.prototype.toString.call(strict()), sloppy(1).callee === sloppy, [...strict(1, 2)], aliased(1, 2)],
  ['[object Arguments]', true, [1, 2], 7]);
hot((round) => { const made = escapes(round > 2400, 1, round > 2450 ? '2' : 2); return made.length ?? made; }, 3);
assert.throws(() => strict().callee, TypeError);

const truthy = (x) => (x * 1.5 ? 1 : 0);
hot(() => [0.1, 0, -0, NaN, -3, Infinity].map(truthy), [1, 0, 0, 0, 1, 1]);

const symbol = Symbol(), wrapper = { [Symbol.toPrimitive]: () => symbol };
const pairs = [[1, 1.0], [1.5, '1.5'], ['ab', 'a' + 'b'], [symbol, symbol], [wrapper, symbol], [wrapper, {}], [NaN, NaN], [null, 0]];
hot(() => pairs.map(([a, b]) => a == b), [true, true, true, true, true, false, false, false]);
hot(() => [[1, 2], ['10', '9'], [{ valueOf: () => 3 }, 2], [NaN, 1], [0.5, '1']].map(([a, b]) => a < b), [true, true, false, false, true]);

hot((n) => [Math.min(3, 1, 2), Math.max(n * 0, -0, -1), Math.min(1, NaN, 0), Math.max(1, 2.5, 2)], [1, 0, NaN, 2.5]);
hot(() => [Array(3).length, 1 in new Array(2), Array(1, 2), new Array('3'), Array(0)], [3, false, [1, 2], ['3'], []]);
assert.throws(() => hot((n) => Array(n < 2400 ? 0 : -1), []), RangeError);

const holey = [0, , 2];
const present = () => [-1, 0, 1, 2, 3].filter((index) => index >= 0 && index in holey);
hot(present, [0, 2]);

const wide = {};
for (const key of 'abcdefg') wide[key] = key;
Object.defineProperty(wide, 'h', { get: () => 'H', enumerable: true });
hot(() => { let text = ''; for (const key in wide) text += wide[key]; return text; }, 'abcdefgH');
hot(() => ['a', 'g', 'h', 'none', 'valueOf'].map((key) => typeof wide[key]).join(), 'string,string,string,undefined,function');

// A loop whose hoisted check has failed is peeled instead.
function total(list, scale) { let sum = 0; for (let i = 0; i < list.length; i++) sum += list[i] * scale.by; return sum; }
hot((round) => total([], round % 400 === 399 ? null : { by: 1 }) + total([1, 2, 3], { by: 2 }), 12);

Array.prototype[1] = 'inherited';
assert.strictEqual(present().join(), '0,1,2');
delete Array.prototype[1];

// A call of one of several methods, which changes its receiver, throws, or is replaced while it runs.
class Base { describe(n) { return this.name(n) + this.size; } }
class Small extends Base { size = 1; name() { return 's'; } }
class Growing extends Base { pad = 0; size = 2; name(n) { if (n === 2300) this.extra = 1; return 'g'; } }
class Throwing extends Base { a; b; size = 3; name(n) { if (n > 2400) throw 't3'; return 't'; } }
const shapes = [new Small(), new Growing(), new Throwing()];
const attempt = (shape, n) => { try { return shape.describe(n); } catch (thrown) { return thrown; } };
hot((n) => {
  if (n === 2450) Small.prototype.name = () => 's';
  return shapes.map((shape) => attempt(shape, n)).join();
}, 's1,g2,t3');
