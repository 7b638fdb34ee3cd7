// The console. A line of plain text is written without loading the formatter.
"use strict";
const { write } = natives("output");

let indentation = "";
const counts = { __proto__: null };
const startTimes = { __proto__: null };

function print(stream, values) {
  const isPlain = values.length === 1 && typeof values[0] === "string";
  const text = isPlain ? values[0] : builtin("internal/format")(...values);
  write(stream, `${indentation === "" ? text : indentation + text.replaceAll("\n", `\n${indentation}`)}\n`);
}

function printTime(label, values) {
  if (!(label in startTimes)) return print(2, [`Warning: No such label '${label}'`]);
  const elapsed = builtin("perf_hooks").performance.now() - startTimes[label];
  print(1, ["%s: %s", label, elapsed < 1000 ? `${+elapsed.toFixed(3)}ms` : `${(elapsed / 1000).toFixed(3)}s`, ...values]);
}

function group(...values) {
  if (values.length > 0) print(1, values);
  indentation += "  ";
}

return {
  log: (...values) => print(1, values),
  info: (...values) => print(1, values),
  debug: (...values) => print(1, values),
  warn: (...values) => print(2, values),
  error: (...values) => print(2, values),
  dir: (value, options) => print(1, [builtin("internal/inspect")(value, options)]),
  trace(...values) {
    const trace = { name: "Trace", message: builtin("internal/format")(...values) };
    Error.captureStackTrace(trace, console.trace);
    print(2, [trace.stack]);
  },
  assert(condition, ...values) {
    if (!condition) print(2, [`Assertion failed${values.length > 0 ? `: ${builtin("internal/format")(...values)}` : ""}`]);
  },
  count: (label = "default") => print(1, [`${label}: ${(counts[label] = (counts[label] ?? 0) + 1)}`]),
  countReset: (label = "default") => void delete counts[label],
  group,
  groupCollapsed: group,
  groupEnd: () => void (indentation = indentation.slice(2)),
  time: (label = "default") => void (startTimes[label] = builtin("perf_hooks").performance.now()),
  timeLog: (label = "default", ...values) => printTime(label, values),
  timeEnd(label = "default") {
    printTime(label, []);
    delete startTimes[label];
  },
};
