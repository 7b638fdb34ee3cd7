// Assertions.
"use strict";
const { lazily, badType, coded } = builtin("internal/errors");

/** @type {(value: unknown) => string} */
const show = (value) => builtin("internal/inspect")(value);
/** @type {(mode: string) => (left: unknown, right: unknown) => boolean} */
const deeply = (mode) => (left, right) => builtin("internal/equal")(left, right, mode);

/** @type {(stackStartFn: Function, message: any, facts: object, fallback?: string) => never} */
function fail(stackStartFn, message, facts, fallback) {
  if (message instanceof Error) throw message;
  const error = new (builtin("internal/assertion_error"))({ message: message ?? fallback, stackStartFn, ...facts });
  throw Object.assign(error, { generatedMessage: message === undefined || message === null });
}

/** @type {() => string | undefined} The text of the call that failed, if it is on one line of a file. */
function callText() {
  try {
    const { scriptName, lineNumber, columnNumber } = builtin("util")
      .getCallSites(5)
      .find((site) => !site.scriptName?.startsWith("node:"));
    const line = builtin("fs").readFileSync(scriptName, "utf8").split("\n")[lineNumber - 1];
    const start = line.slice(0, columnNumber - 1).search(/[\w$.]*$/);
    let depth = 0;
    const end = line
      .slice(start)
      .matchAll(/(["'`])(?:\\.|.)*?\1|[()]/g)
      .find(([token]) => (depth += (token === "(") - (token === ")")) === 0 && token === ")");
    return `The expression evaluated to a falsy value:\n\n  ${line.slice(start, start + end.index + 1)}\n`;
  } catch {
    return undefined;
  }
}

/** @type {() => (value: unknown, message?: string | Error) => void} */
const makeOk = () =>
  function ok(value, message) {
    if (value) return;
    const fallback = arguments.length === 0 ? "No value argument passed to `assert.ok()`" : (message ?? callText());
    fail(ok, message, { actual: value, expected: true, operator: "==" }, fallback);
  };

/** @type {(operator: string, holds: (actual: any, expected: any) => boolean, explain?: Function) => Function} */
const comparison = (operator, holds, explain) =>
  function compare(actual, expected, message) {
    if (arguments.length < 2)
      throw coded(TypeError, "ERR_MISSING_ARGS", 'The "actual" and "expected" arguments must be specified');
    if (!holds(actual, expected)) fail(compare, message, { actual, expected, operator }, explain?.(actual, expected));
  };

/** @type {(error: any, expected: any) => string | undefined} Why the error is not the expected one, if it is not. */
function mismatch(error, expected) {
  if (expected instanceof RegExp) {
    return expected.test(String(error))
      ? undefined
      : `The input did not match the regular expression ${expected}. Input:\n\n${show(String(error))}\n`;
  }
  if (typeof expected === "function") {
    if (expected.prototype !== undefined && error instanceof expected) return undefined;
    if (expected === Error || Error.isPrototypeOf(expected)) {
      const received =
        error instanceof Error
          ? `"${error.constructor.name}"\n\nError message:\n\n${error.message}`
          : `"${show(error)}"`;
      return `The error is expected to be an instance of "${expected.name}". Received ${received}`;
    }
    const result = expected.call({}, error);
    return result === true
      ? undefined
      : `The ${expected.name ? `"${expected.name}" ` : ""}validation function is expected to return "true". Received ${show(result)}\n\nCaught error:\n\n${error}`;
  }
  if (Object(expected) !== expected)
    throw badType("error", "of type function or an instance of Error, RegExp, or Object", expected);
  const keys = [...Object.keys(expected), ...(expected instanceof Error ? ["name", "message"] : [])];
  const fits = (key) =>
    expected[key] instanceof RegExp && typeof error[key] === "string"
      ? expected[key].test(error[key])
      : key in error && deeply("strict")(error[key], expected[key]);
  if (Object(error) === error && keys.every(fits)) return undefined;
  class Comparison {}
  const pick = (source) =>
    Object.assign(
      new Comparison(),
      Object.fromEntries(keys.filter((key) => key in source).map((key) => [key, fits(key) ? error[key] : source[key]])),
    );
  const [actual, wanted] = Object(error) === error ? [pick(error), pick(expected)] : [error, expected];
  return new (builtin("internal/assertion_error"))({ actual, expected: wanted, operator: "deepStrictEqual" }).message;
}

/** @type {(operator: string, thrown: unknown[], expected: any, message?: string) => void} `thrown` has the error, if there was one. */
function judge(operator, thrown, expected, message) {
  if (typeof expected === "string") [expected, message] = [undefined, expected];
  const [noun, facts] = [
    /ejects?$/.test(operator) ? "rejection" : "exception",
    { actual: thrown[0], expected, operator },
  ];
  const ending = message ? `: ${message}` : ".";
  if (operator.startsWith("doesNot")) {
    if (thrown.length === 0) return;
    if (expected && mismatch(thrown[0], expected)) throw thrown[0];
    fail(assert[operator], `Got unwanted ${noun}${ending}\nActual message: "${thrown[0]?.message}"`, facts);
  }
  if (thrown.length === 0)
    fail(assert[operator], `Missing expected ${noun}${expected?.name ? ` (${expected.name})` : ""}${ending}`, facts);
  const complaint = expected === undefined || expected === null ? undefined : mismatch(thrown[0], expected);
  if (complaint) fail(assert[operator], message, facts, complaint);
}

/** @type {(operator: string) => (work: Function, expected?: unknown, message?: string) => void} */
const watching = (operator) => (work, expected, message) => {
  if (typeof work !== "function") throw badType("fn", "of type function", work);
  const thrown = [];
  try {
    work();
  } catch (error) {
    thrown.push(error);
  }
  judge(operator, thrown, expected, message);
};

/** @type {(operator: string) => (work: any, expected?: unknown, message?: string) => Promise<void>} */
const awaiting = (operator) => async (work, expected, message) => {
  const promise = typeof work === "function" ? work() : work;
  if (typeof promise?.then !== "function")
    throw badType("promiseFn", "of type function or an instance of Promise", promise);
  judge(
    operator,
    await promise.then(
      () => [],
      (error) => [error],
    ),
    expected,
    message,
  );
};

/** @type {(left: unknown, right: unknown) => boolean} */
const loosely = (left, right) => left == right || Object.is(left, right);
/** @type {(holds: Function) => (left: unknown, right: unknown) => boolean} */
const not = (holds) => (left, right) => !holds(left, right);
/** @type {(verb: string) => (text: unknown, pattern: RegExp) => string} */
const explainMatch = (verb) => (text, pattern) =>
  typeof text === "string"
    ? `The input ${verb} the regular expression ${pattern}. Input:\n\n${show(text)}\n`
    : `The "string" argument must be of type string. Received type ${typeof text} (${show(text)})`;

const assert = makeOk();
Object.assign(assert, {
  ok: assert,
  /** @type {(message?: string | Error) => never} */
  fail: (message) => fail(assert.fail, message, { operator: "fail" }, "Failed"),
  equal: comparison("==", loosely),
  notEqual: comparison("!=", not(loosely)),
  strictEqual: comparison("strictEqual", Object.is),
  notStrictEqual: comparison("notStrictEqual", not(Object.is)),
  deepEqual: comparison("deepEqual", deeply("loose")),
  notDeepEqual: comparison("notDeepEqual", not(deeply("loose"))),
  deepStrictEqual: comparison("deepStrictEqual", deeply("strict")),
  notDeepStrictEqual: comparison("notDeepStrictEqual", not(deeply("strict"))),
  partialDeepStrictEqual: comparison("partialDeepStrictEqual", deeply("partial")),
  match: comparison(
    "match",
    (text, pattern) => typeof text === "string" && pattern.test(text),
    explainMatch("did not match"),
  ),
  doesNotMatch: comparison(
    "doesNotMatch",
    (text, pattern) => typeof text === "string" && !pattern.test(text),
    explainMatch("was expected to not match"),
  ),
  throws: watching("throws"),
  doesNotThrow: watching("doesNotThrow"),
  rejects: awaiting("rejects"),
  doesNotReject: awaiting("doesNotReject"),
  /** @param {any} actual */
  ifError(actual) {
    if (actual === null || actual === undefined) return;
    fail(assert.ifError, `ifError got unwanted exception: ${actual.message || show(actual)}`, {
      actual,
      expected: null,
      operator: "ifError",
    });
  },
});
const strict = Object.assign(makeOk(), assert, {
  equal: assert.strictEqual,
  notEqual: assert.notStrictEqual,
  deepEqual: assert.deepStrictEqual,
  notDeepEqual: assert.notDeepStrictEqual,
});
for (const module of [assert, strict])
  lazily(module, { AssertionError: () => builtin("internal/assertion_error") }).strict = strict;
return assert;
