// What a console does besides printing lines, and consoles on other streams.
"use strict";
const format = builtin("internal/format");
const inspect = builtin("internal/inspect");
const { widthOf, wantsColor } = builtin("internal/styles");
const { callable, coded } = builtin("internal/errors");
const { now } = natives("clock");

/**
 * Where a console's text goes; `fd` is 1 for output and 2 for errors.
 * @typedef {object} Printer
 * @property {(fd: number, values: unknown[]) => void} print
 * @property {(fd: number) => boolean} colors
 * @property {(step: number) => void} indent
 * @property {(fd: number) => NodeJS.WriteStream} stream
 */

/** @type {(rows: string[][]) => string} The first row is the head. */
function drawTable(rows) {
  const widths = rows[0].map((_, column) => rows.reduce((most, row) => Math.max(most, widthOf(row[column])), 0));
  const rule = ([left, middle, right]) => left + widths.map((width) => "─".repeat(width + 2)).join(middle) + right;
  const [head, ...body] = rows.map(
    (row) => `│ ${row.map((cell, column) => cell + " ".repeat(widths[column] - widthOf(cell))).join(" │ ")} │`,
  );
  return [rule("┌┬┐"), head, rule("├┼┤"), ...body, rule("└┴┘")].join("\n");
}

/** @type {(data: object, wanted: string[] | undefined, colors: boolean) => string[][]} */
function tabulate(data, wanted, colors) {
  const isBig = (value) =>
    typeof value === "object" && value !== null && !Array.isArray(value) && Object.keys(value).length > 2;
  const show = (value) =>
    inspect(value, { colors, depth: isBig(value) ? -1 : 0, maxArrayLength: 3, breakLength: Infinity });
  if (data instanceof Map)
    return [["(iteration index)", "Key", "Values"], ...[...data].map((entry, index) => [index, ...entry].map(show))];
  if (data instanceof Set)
    return [["(iteration index)", "Values"], ...[...data].map((item, index) => [index, item].map(show))];
  const entries = Object.entries(data);
  const isPrimitive = (value) => Object(value) !== value;
  const columns =
    wanted ??
    Object.keys(
      Object.fromEntries(entries.flatMap(([, row]) => (isPrimitive(row) ? [] : Object.keys(row).map((key) => [key])))),
    );
  const extra = !wanted && entries.some(([, row]) => isPrimitive(row)) ? ["Values"] : [];
  const cells = (row) => [
    ...columns.map((key) => (!isPrimitive(row) && Object.hasOwn(row, key) ? show(row[key]) : "")),
    ...extra.map(() => (isPrimitive(row) ? show(row) : "")),
  ];
  return [["(index)", ...columns, ...extra], ...entries.map(([index, row]) => [index, ...cells(row)])];
}

/** @type {(printer: Printer, console: Console) => Record<string, Function>} */
function methods(printer, console) {
  const [counts, startTimes] = [new Map(), new Map()];
  const warn = (text) => printer.print(2, [`Warning: ${text}`]);
  const timeLog = (label = "default", ...values) => {
    if (!startTimes.has(`${label}`)) return warn(`No such label '${label}'`);
    const elapsed = now() - startTimes.get(`${label}`);
    console.log(
      "%s: %s",
      label,
      elapsed < 1000 ? `${+elapsed.toFixed(3)}ms` : `${(elapsed / 1000).toFixed(3)}s`,
      ...values,
    );
  };
  const group = (...values) => {
    if (values.length > 0) console.log(...values);
    printer.indent(1);
  };
  // These speak only to an attached inspector.
  const unheard = () => {};
  return {
    dir: (value, options) =>
      printer.print(1, [inspect(value, { customInspect: false, colors: printer.colors(1), ...options })]),
    dirxml: (...values) => printer.print(1, values),
    table: (data, columns) =>
      console.log(
        typeof data === "object" && data !== null ? drawTable(tabulate(data, columns, printer.colors(1))) : data,
      ),
    trace(...values) {
      const trace = { name: "Trace", message: format(() => ({}), values) };
      Error.captureStackTrace(trace, console.trace);
      console.error(trace.stack);
    },
    assert(condition, ...values) {
      if (condition) return;
      if (typeof values[0] === "string") console.warn(`Assertion failed: ${values[0]}`, ...values.slice(1));
      else console.warn("Assertion failed", ...values);
    },
    clear: () => void (printer.stream(1).isTTY && printer.stream(1).write("\x1b[1;1H\x1b[0J")),
    count: (label = "default") =>
      console.log(`${label}: ${counts.set(`${label}`, (counts.get(`${label}`) ?? 0) + 1).get(`${label}`)}`),
    countReset: (label = "default") => void (counts.delete(`${label}`) || warn(`Count for '${label}' does not exist`)),
    group,
    groupCollapsed: group,
    groupEnd: () => void printer.indent(-1),
    time: (label = "default") =>
      void (startTimes.has(`${label}`) ? warn(`Label '${label}' already exists`) : startTimes.set(`${label}`, now())),
    timeLog,
    timeEnd(label = "default") {
      timeLog(label);
      startTimes.delete(`${label}`);
    },
    timeStamp: unheard,
    profile: unheard,
    profileEnd: unheard,
  };
}

class Console {
  /** @param {any} options The output stream, or `{ stdout, stderr, … }`. @param {NodeJS.WriteStream} [errors] */
  constructor(options, errors) {
    const {
      stdout,
      stderr = stdout,
      colorMode = "auto",
      inspectOptions,
      groupIndentation = 2,
    } = options?.write ? { stdout: options, stderr: errors } : { ...options };
    if (typeof stdout?.write !== "function")
      throw coded(TypeError, "ERR_CONSOLE_WRITABLE_STREAM", "Console expects a writable stream instance for stdout");
    let indentation = "";
    const printer = {
      stream: (fd) => (fd === 1 ? stdout : stderr),
      colors: (fd) => (colorMode === "auto" ? wantsColor(printer.stream(fd)) : colorMode),
      indent: (step) => (indentation = " ".repeat(Math.max(indentation.length + groupIndentation * step, 0))),
      print(fd, values) {
        const text = format(() => ({ colors: printer.colors(fd), ...inspectOptions }), values);
        printer.stream(fd).write(`${indentation}${text.replaceAll("\n", `\n${indentation}`)}\n`);
      },
    };
    const all = methods(printer, this);
    for (const [name, fd] of Object.entries({ log: 1, info: 1, debug: 1, warn: 2, error: 2 }))
      all[name] = (...values) => printer.print(fd, values);
    // A subclass's own methods stay.
    for (const name in all) this[name] = this[name]?.bind(this) ?? all[name];
  }
}

return { methods, Console: callable(Console) };
