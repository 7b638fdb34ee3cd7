// An element access that has only met dense integers copes with any other array.

const assert = require("assert");

function check(body, array, expected) {
  const access = new Function("array", body);
  for (let turn = 0; turn < 8; turn++) access([1, 2, 3]);
  assert.strictEqual(access(array), expected, body);
}

const read = "return array[1]";
check(read, [0.5, -0], -0);
check(read, [1, , 3], undefined);
check(read, [1], undefined);
check(read, "abc", "b");
check(read, Uint32Array.of(0, -1), 4294967295);
check(read, Object.setPrototypeOf([1, , 3], [7, 8]), 8);

const write = "array[1] = 300; return array[1]";
check(write, [0.5, 1.5], 300);
check(write, [], 300);
check(write, Object.freeze([1, 2]), 2);
check(write, Object.preventExtensions([1, , 3]), undefined);
check(write, new Uint8Array(2), 44);
check(write, new Uint8ClampedArray(2), 255);

check("return array.pop()", [], undefined);
check("return array.pop()", [1, ,], undefined);
check("try { return array.push(4) } catch (error) { return error.name }", Object.seal([1]), "TypeError");
check("const first = array[0]; array.length = 1; return first + array[2]", [1, 2, 3], NaN);
