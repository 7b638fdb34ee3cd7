// JSON with repeated, changing and unusual keys, source text, and objects that change while they are written.
const { strictEqual: is, deepStrictEqual: same, throws } = require("assert");

const again = text => JSON.stringify(JSON.parse(text));
is(again('[{"a":1,"b":2},{"a":3,"b":4},{"a":5,"c":6},{"b":7,"a":8,"b":9}]'), '[{"a":1,"b":2},{"a":3,"b":4},{"a":5,"c":6},{"b":9,"a":8}]');
is(again('{"x":0,"1":1,"\\u0061":2,"__proto__":3}'), '{"1":1,"x":0,"a":2,"__proto__":3}');
is(again('"eight by\\ttes\\/ \\ud83d\\ude00 \\ud83d\\u0000"'), '"eight by\\ttes/ 😀 \\ud83d\\u0000"');
same(JSON.parse(" [-0, 1e2, 2147483648, 0.5]\r\n"), [-0, 100, 2147483648, 0.5]);
throws(() => JSON.parse('{\n"a" 1}'), { message: "Expected ':' after property name in JSON at position 6 (line 2 column 5)" });

const big = JSON.parse('{"n":[12345678901234567890]}', (key, value, { source }) => (source ? BigInt(source) : value));
is(big.n[0], 12345678901234567890n);
is(JSON.stringify([JSON.rawJSON("1e1000")]), "[1e1000]");
throws(() => JSON.rawJSON(" 1"), SyntaxError);

const changing = { a: { toJSON: () => ((changing.d = 4), delete changing.b) }, b: 2, c: 3 };
is(JSON.stringify(changing), '{"a":true,"c":3}');
is(JSON.stringify({ a: [], b: [{}] }, null, 1), '{\n "a": [],\n "b": [\n  {}\n ]\n}');
