// Running code sees a change to anything that it has taken for constant.

const assert = require("assert");

function check(expression, change, expected) {
  const read = new Function("pause", `const before = ${expression}; pause(); return [before, ${expression}];`);
  let pending;
  const pause = new Proxy(() => pending?.(), {});
  for (let turn = 0; turn < 8; turn++) read(pause);
  pending = change;
  assert.deepStrictEqual(read(pause), expected, expression);
}

globalThis.limit = 1;
check("limit", () => (limit = 2), [1, 2]);

globalThis.Point = function () {
  this.x = 1;
};
Point.prototype.size = () => 1;
globalThis.point = new Point();
check("point.size()", () => (Point.prototype.size = () => 2), [1, 2]);
check("point.absent", () => (Point.prototype.absent = 3), [undefined, 3]);
check("new Point().x", () => Object.defineProperty(Point.prototype, "x", { value: 4 }), [1, 4]);
check("point instanceof Point", () => (Point.prototype = {}), [true, false]);
check("Math.clz32(1)", () => (Math.clz32 = () => 5), [31, 5]);

globalThis.bytes = Uint8Array.of(6);
check("`${bytes[0]} ${bytes.length}`", () => bytes.buffer.transfer(), ["6 1", "undefined 0"]);

check("[0, , 2][1]", () => (Array.prototype[1] = 7), [undefined, 7]);
