// An untouched regular expression skips the protocol, and must act exactly like one that follows it.
const { strictEqual: is, deepStrictEqual: same } = require("assert");

const uses = [
  (text, regexp) => text.match(regexp),
  (text, regexp) => text.search(regexp),
  (text, regexp) => text.split(regexp, 5),
  (text, regexp) => text.replace(regexp, "[$1$<n>$&]"),
  (text, regexp) => text.replace(regexp, (...parts) => parts.length),
  (text, regexp) => [...regexp[Symbol.matchAll](text)],
];
for (const model of [/(a)|b/g, /(?<n>b)?/gu, /a/y, /\s*/]) {
  for (const use of uses) {
    const [direct, indirect] = [new RegExp(model), Object.assign(new RegExp(model), { extra: 1 })].map(regexp => {
      regexp.lastIndex = 1;
      return JSON.stringify([use("ba😀 b", regexp), regexp.lastIndex]);
    });
    is(direct, indirect);
  }
}

const match = /(?<year>\d{4})-(?<rest>x)?/d.exec("in 2020-");
same([match.index, match.groups.year, match.groups.rest, match.indices.groups.year], [3, "2020", undefined, [3, 7]]);
/never/.test("a failure keeps the last match");
same([RegExp.$1, RegExp.$2, RegExp.leftContext, RegExp.lastMatch], ["2020", "", "in ", "2020-"]);
is("a1b2".replace(/\d/g, digit => "xyz".replace(/y/, digit)), "ax1zbx2z");
is(String(new RegExp("/[/]\n", "yg")), "/\\/[/]\\n/gy");

RegExp.prototype.exec = () => null;
same([/a/.test("a"), "a".replace(/a/g, "b"), "bab".split(/a/)], [false, "a", ["bab"]]);
