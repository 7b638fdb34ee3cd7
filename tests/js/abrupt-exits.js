// Clean-up runs once on every way out, outside the handlers of the code that it ends.

const assert = require("assert");

const log = [];
const drain = () => log.splice(0).join(" ");
const closing = (name, fail) => ({
  [Symbol.iterator]() { return this; },
  next: () => ({ done: false }),
  return() {
    log.push(name);
    if (fail) throw name;
    return {};
  },
});

function nested(way) {
  outer: for (const _ of closing("a")) {
    try {
      for (const _ of closing("b")) {
        if (way === "return") return "returned";
        if (way === "break") break outer;
        if (way === "throw") throw "thrown";
        way = "break";
        continue outer;
      }
    } finally {
      log.push("finally");
    }
  }
  return "ended";
}
assert.strictEqual(`${nested("return")} ${drain()}`, "returned b finally a");
assert.strictEqual(`${nested("continue")} ${drain()}`, "ended b finally b finally a");
try { nested("throw"); } catch (error) { log.push(error); }
assert.strictEqual(drain(), "b finally a thrown");

try {
  for (const _ of closing("close", true)) {
    try { break; } catch { log.push("inner"); }
  }
} catch { log.push("outer"); }
assert.strictEqual(drain(), "close outer");

function cancelledReturn() {
  try { return 1; } finally {
    cancel: try { return 2; } finally { break cancel; }
  }
}
assert.strictEqual(cancelledReturn(), 1);

function* deep() {
  let total = 0;
  for (let i = 0; i < 2; i++) {
    const captured = () => i;
    for (const j of [10, 20]) {
      try { total += captured() + j + (yield total); } finally { yield "finally"; }
    }
    total += yield "between";
  }
  return total;
}
const generator = deep();
let step;
while (!(step = generator.next(100)).done) log.push(step.value);
assert.strictEqual(`${drain()} ${step.value}`, "0 finally 110 finally between 330 finally 441 finally between 662");

function* inPattern() {
  const [a = yield] = closing("pattern");
}
const suspended = inPattern();
suspended.next();
assert.strictEqual(`${suspended.return(4).value} ${drain()}`, "4 pattern");

function checkedOnOnePath(early) {
  const read = () => {
    if (early === "skip") return 0;
    try { if (early) late; } catch { log.push("first"); }
    try { late; } catch { log.push("second"); }
  };
  read();
  let late;
}
checkedOnOnePath(true);
checkedOnOnePath(false);
assert.strictEqual(drain(), "first second second");
