// Numbers to and from text, and the Math functions that the engine computes itself.
const { strictEqual: is, throws } = require("assert");

is((2.5).toPrecision(1), "3");
is((1.25).toExponential(1), "1.3e+0");
is((1.45).toPrecision(2), "1.4");
is((99.5).toPrecision(2), "1.0e+2");
is((0.000001234).toPrecision(2), "0.0000012");
is((2 ** -25).toExponential(), "2.9802322387695312e-8");
is((1200).toExponential(), "1.2e+3");
is((0).toExponential(), "0e+0");
is((0.5).toFixed(0), "1");
is((-255.5).toString(16), "-ff.8");
is((0.1).toString(3), "0.0022002200220022002200220022002201");
is((-1234567.8915).toLocaleString(), "-1,234,567.892");
is((999.9995).toLocaleString(), "1,000");
throws(() => (1).toString(37), RangeError);

is(parseInt("  -0x1Fg"), -31);
is(parseInt("-0"), -0);
is(parseInt(1e21), 1);
is(parseInt("9007199254740993000000001"), 9.007199254740993e24);
is(parseFloat("1.e+x"), 1);
is(parseFloat("-Infinity and more"), -Infinity);
is(parseFloat(".e1"), NaN);

is(Math.round(0.49999999999999994), 0);
is(Math.round(-0.5), -0);
is(Math.max(-0, 0), 0);
is(Math.min(1, NaN, 0), NaN);
is(Math.sumPrecise([1e308, 1e308, 0.1, -1e308, -1e308]), 0.1);
is(Math.sumPrecise([]), -0);

is(BigInt.asIntN(8, 200n), -56n);
is(BigInt.asUintN(64, -1n).toString(16), "ffffffffffffffff");
is(BigInt.asIntN(2 ** 50, -1n), -1n);
throws(() => BigInt.asUintN(2 ** 50, -1n), RangeError);
