// Assertions.
"use strict";
const inspect = (value) => builtin("internal/inspect")(value, { depth: 8 });
const areDeeplyEqual = (left, right) => builtin("util").isDeepStrictEqual(left, right);

class AssertionError extends Error {
  constructor({ message, actual, expected, operator }) {
    super(message ?? `${inspect(actual)} ${operator} ${inspect(expected)}`);
    Object.assign(this, { code: "ERR_ASSERTION", actual, expected, operator });
  }
}
AssertionError.prototype.name = "AssertionError";

function check(holds, message, facts) {
  if (!holds) throw message instanceof Error ? message : new AssertionError({ message, ...facts });
}

const comparison = (operator, compare) => (actual, expected, message) => check(compare(actual, expected), message, { actual, expected, operator });

function fits(error, expected) {
  if (expected instanceof RegExp) return expected.test(`${error}`);
  if (typeof expected === "function") {
    return (expected.prototype && error instanceof expected) || (!Error.isPrototypeOf(expected) && expected(error) === true);
  }
  const keys = expected instanceof Error ? ["name", "message", ...Object.keys(expected)] : Object.keys(expected);
  return keys.every((key) => (expected[key] instanceof RegExp ? expected[key].test(error[key]) : areDeeplyEqual(error[key], expected[key])));
}

function checkThrown(actual, expected, message) {
  check(expected === undefined || typeof expected === "string" || fits(actual, expected), message, { actual, expected, operator: "matches" });
}

function assert(value, message) {
  if (!value) check(false, message, { actual: value, expected: true, operator: "==" });
}

return Object.assign(assert, {
  AssertionError,
  ok: assert,
  fail: (message = "Failed") => check(false, message),
  equal: comparison("==", (a, b) => a == b || Object.is(a, b)),
  notEqual: comparison("!=", (a, b) => a != b && !Object.is(a, b)),
  strictEqual: comparison("strictEqual", Object.is),
  notStrictEqual: comparison("notStrictEqual", (a, b) => !Object.is(a, b)),
  deepStrictEqual: comparison("deepStrictEqual", areDeeplyEqual),
  notDeepStrictEqual: comparison("notDeepStrictEqual", (a, b) => !areDeeplyEqual(a, b)),
  match: comparison("match", (text, pattern) => pattern.test(text)),
  throws(work, expected, message) {
    try {
      work();
    } catch (error) {
      return checkThrown(error, expected, message);
    }
    check(false, message ?? "Missing expected exception.");
  },
  async rejects(work, expected, message) {
    await (typeof work === "function" ? work() : work).then(
      () => check(false, message ?? "Missing expected rejection."),
      (error) => checkThrown(error, expected, message),
    );
  },
});
