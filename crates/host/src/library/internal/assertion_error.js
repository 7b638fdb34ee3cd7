// What a failed assertion says. Test runners print these messages, so they read as Node's do.
"use strict";

const MOST_CELLS = 4e6;

/** @type {(value: unknown) => string} */
const show = (value) =>
  builtin("internal/inspect")(value, {
    compact: false,
    customInspect: false,
    depth: 1000,
    maxArrayLength: Infinity,
    sorted: true,
    getters: true,
  });

/** @type {(actual: string[], expected: string[]) => string[]} The lines of both, each marked `+`, `-` or neither. */
function difference(actual, expected) {
  const same = (i, j) =>
    actual[i] === expected[j] || `${actual[i]},` === expected[j] || actual[i] === `${expected[j]},`;
  const width = expected.length + 1;
  // The lengths of the longest common subsequences of the tails. Without them, lines still match where they line up.
  const common = new Uint32Array(actual.length * width < MOST_CELLS ? (actual.length + 1) * width : 0);
  for (let i = common.length > 0 ? actual.length - 1 : -1; i >= 0; i--) {
    for (let j = expected.length - 1, at = i * width + j; j >= 0; j--, at--) {
      common[at] = same(i, j) ? common[at + width + 1] + 1 : Math.max(common[at + width], common[at + 1]);
    }
  }
  const lines = [];
  for (let i = 0, j = 0; i < actual.length || j < expected.length;) {
    if (i < actual.length && j < expected.length && same(i, j))
      (lines.push(`  ${actual[i++].endsWith(",") ? actual[i - 1] : expected[j]}`), j++);
    else if (i < actual.length && (j === expected.length || !(common[(i + 1) * width + j] < common[i * width + j + 1])))
      lines.push(`+ ${actual[i++]}`);
    else lines.push(`- ${expected[j++]}`);
  }
  return lines;
}

/** @type {(text: string) => string} Of a long run of common lines, five are kept, and the one before a change. */
const shortened = (text) =>
  text.replace(/(?:^ {2}.*\n)+/gm, (run, at) => {
    const lines = run.split(/(?<=\n)/);
    const start = lines.slice(0, 5).join("");
    return at + run.length === text.length ? start : lines.length > 7 ? `${start}...\n${lines.at(-1)}` : run;
  });

/** @type {(actual: unknown, expected: unknown, operator: string, title?: string) => string} */
function describeUnequal(actual, expected, operator, title) {
  const [left, right] = [show(actual), show(expected)];
  const areObjects = [actual, expected].every((value) => Object(value) === value);
  const byReference = areObjects && operator === "strictEqual";
  if (left === right)
    return `${title ?? (byReference ? "Values have same structure but are not reference-equal:" : "Values identical but not reference-equal:")}\n\n${left}\n`;
  const strength =
    { strictEqual: "strictly equal", deepStrictEqual: "strictly deep-equal" }[operator] ??
    "partially and strictly deep-equal";
  title ??= byReference
    ? 'Expected "actual" to be reference-equal to "expected":'
    : `Expected values to be ${strength}:`;
  if (areObjects || left.includes("\n") || right.includes("\n")) {
    const lines = shortened(`${difference(left.split("\n"), right.split("\n")).join("\n")}\n`);
    return `${title}\n+ actual - expected\n${/^\.\.\.$/m.test(lines) ? "... Skipped lines\n" : ""}\n${lines}`;
  }
  const strings = [actual, expected].filter((value) => typeof value === "string").length;
  if (left.length + right.length - 2 * strings <= 12 && !(actual === 0 && expected === 0))
    return `${title}\n\n${left} !== ${right}\n`;
  const first =
    strings === 2 && left.length + right.length <= 80 ? [...left].findIndex((char, at) => char !== right[at]) : -1;
  return `${title}\n+ actual - expected\n\n+ ${left}\n- ${right}${first >= 3 ? `\n${" ".repeat(first + 2)}^` : ""}\n`;
}

/** @type {(actual: unknown, expected: unknown, operator: string) => string} */
function describe(actual, expected, operator) {
  const [left, right] = [show(actual), show(expected)];
  const separator = left.length > 5 ? "\n\n" : " ";
  switch (operator) {
    case "notStrictEqual":
      return Object(actual) === actual
        ? `Expected "actual" not to be reference-equal to "expected":${separator}${left}${left.includes("\n") ? "\n" : ""}`
        : `Expected "actual" to be strictly unequal to:${separator}${left}`;
    case "notDeepStrictEqual":
      return `Expected "actual" not to be strictly deep-equal to:${separator}${left}${left.includes("\n") ? "\n" : ""}`;
    case "deepEqual":
      return `Expected values to be loosely deep-equal:\n\n${left}\n\nshould loosely deep-equal\n\n${right}`;
    case "notDeepEqual":
      return `Expected "actual" not to be loosely deep-equal to:\n\n${left}`;
    default:
      return `${left} ${operator} ${right}`;
  }
}

return class AssertionError extends Error {
  /** @param {{ message?: string, actual?: unknown, expected?: unknown, operator?: string, stackStartFn?: Function }} options */
  constructor({ message, actual, expected, operator, stackStartFn }) {
    const hasDifference = /^(strict|deepStrict|partialDeepStrict)Equal$/.test(operator);
    const title = message === undefined || message === null ? undefined : `${message}`;
    super(
      hasDifference
        ? describeUnequal(actual, expected, operator, title)
        : (title ?? describe(actual, expected, operator)),
    );
    Object.assign(this, {
      generatedMessage: !message,
      code: "ERR_ASSERTION",
      actual,
      expected,
      operator,
      diff: "simple",
    });
    Object.defineProperty(this, "name", {
      value: "AssertionError [ERR_ASSERTION]",
      writable: true,
      configurable: true,
    });
    Error.captureStackTrace(this, stackStartFn ?? new.target);
    // The stack's first line has the code, and the name does not.
    void this.stack;
    this.name = "AssertionError";
  }
};
