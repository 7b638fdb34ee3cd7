// The global console. A line of plain text is written without loading anything else.
"use strict";
const { write, isTerminal, hasVariable, environment } = natives("output");

const hasColors = [];
let indentation = "";
let full;

/** @type {(fd: number) => boolean} */
function wantsColor(fd) {
  const env = shared.process?.env;
  const isTTY = isTerminal(fd);
  const mayWant = isTTY || (env === undefined ? hasVariable("FORCE_COLOR") : "FORCE_COLOR" in env);
  return mayWant && builtin("internal/styles").wantsColor({ isTTY }, env ?? environment());
}

/** @type {import("./internal/console").Printer} */
const printer = {
  colors: (fd) => (hasColors[fd] ??= wantsColor(fd)),
  print(fd, values) {
    const isPlain = values.length === 1 && typeof values[0] === "string";
    const text = isPlain ? values[0] : builtin("internal/format")(() => ({ colors: printer.colors(fd) }), values);
    const line = `${indentation === "" ? text : indentation + text.replaceAll("\n", `\n${indentation}`)}\n`;
    if (shared[fd] === undefined) write(fd, line);
    else shared[fd].write(line);
  },
  indent: (step) => (indentation = " ".repeat(Math.max(indentation.length + 2 * step, 0))),
  stream: (fd) => builtin("process")[fd === 1 ? "stdout" : "stderr"],
};

const console = {
  log: (...values) => printer.print(1, values),
  info: (...values) => printer.print(1, values),
  debug: (...values) => printer.print(1, values),
  warn: (...values) => printer.print(2, values),
  error: (...values) => printer.print(2, values),
};
for (const name of "dir dirxml table trace assert clear count countReset group groupCollapsed groupEnd time timeLog timeEnd timeStamp profile profileEnd".split(
  " ",
)) {
  console[name] = (...values) => (full ??= builtin("internal/console").methods(printer, console))[name](...values);
}
return Object.defineProperties(console, {
  Console: { get: () => builtin("internal/console").Console, enumerable: true, configurable: true },
  _stdout: { get: () => printer.stream(1), set: (stream) => (shared[1] = stream), configurable: true },
  _stderr: { get: () => printer.stream(2), set: (stream) => (shared[2] = stream), configurable: true },
  [Symbol.toStringTag]: { value: "console", configurable: true },
});
