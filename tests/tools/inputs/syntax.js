#!/usr/bin/env node
'directive'; "another"
;("not one"); é = "😀\ud800\n\b\u2028" + `a${b}\u0041${`c`}` + tag`\u{${1}}`
var a = (1), [b, , c = (2), ...d] = (e), { f, g = 1, "h": [i], [j]: k = 3, 4: l, ...m } = n;
let = 0x1fffffffffffffffffffn + 0o17 + 1_0.5e3 + .5 + 1e999 + 017 + 0n, /[/]\/x/giu.test(a) / 2 /a/ b;
(a) = (b.c) = ((d).e) = ((f)[g]) = (h.i.j) += (k);
[(a), (b.c), d.e = 1, ...(f)] = ({ a, b: (c), d = 1, __proto__: e, ...f.g } = h);
((a) + (b)) * (c) ** d ** (e) - f in g instanceof (h), (a) && (b) && c || (d ?? e ?? (f));
(a) ? (b) : (c) ? d : (e) ? (f) : (g), a?.b.c?.[d]?.(e).f, (a?.b).c, (a.b)(), delete a?.b;
new a, new a.b(), new (a())(...b, c,), new new a()(), (new a).b, new a`b`, (a)++, --(b.c), (eval)(a), eval(a).b, typeof (a);
x = { a, get, set: 1, async, get b() {}, set b(c) {}, async *[d]() {}, "e"() {}, 1n: 2, 3() {}, __proto__: null, ...(f), };
x = [, , a, , ...b, ], x = [], x = async (a, [b], ...c) => (d), x = async a => {}, x = a => b => ({}), x = (a,) => {}, async(a);
function* f(a, b = 1, { c }, ...[d]) { yield; yield* (a); yield (yield), new.target; return }
async function g() { "use strict"; for await (const a of (b)) await (a); await using c = d, e = f; using h = i }
class A extends (B) { ; static static; static async *#a() { super.a = (super[b]) = 1; (super.c)++ } static { a } b = (1); [c]
  'constructor'() { super(...a); #a in (this) && this?.#a } get d() {} static set [e](f) {} #g = () => {}; 1n; static constructor() {} ; }
if (a) ; else if (b) function h() {} else { function i() {} }
a: b: for (var i = 0, j; (i); (i)++) { continue a; break
b }
for (;;) break; for (a, b;;) ; for ((a) in b) ; for (var a = 1 in b) ; for ([a] of b) ; for (let { a } of b) ; for (a.b in c, d) ;
do a; while (b) c; do {} while (a); while (a) with (b) debugger
switch (a) { case (1): default: function j() {} case 2: a; b }
try { throw (a) } catch { } finally { } try { } catch ({ a }) { }
import(a), import(a, b,), (class {}), (function () {})(), \u0061b.\u0069f <!-- a comment
