// `util.format`, which is also how the console joins its arguments.
"use strict";
const inspect = (value, options) => builtin("internal/inspect")(value, options);

function show(value) {
  if (typeof value === "string") return value;
  return typeof value === "boolean" || (typeof value === "number" && value !== 0) ? `${value}` : inspect(value);
}

const numeric = (convert) => (value) => inspect(typeof value === "bigint" ? value : typeof value === "symbol" ? NaN : convert(value));
const hasOwnText = (value) => typeof value.toString === "function" && !Function.prototype.toString.call(value.toString).includes("[native code]");

function json(value) {
  try {
    return `${JSON.stringify(value)}`;
  } catch (error) {
    if (/circular/i.test(error?.message)) return "[Circular]";
    throw error;
  }
}

const DIRECTIVES = {
  s(value) {
    if (typeof value === "object" && value !== null) return hasOwnText(value) ? String(value) : inspect(value, { depth: 0 });
    return typeof value === "function" ? String(value) : show(value);
  },
  d: numeric((value) => Number(value)),
  i: numeric((value) => parseInt(value)),
  f: numeric((value) => parseFloat(value)),
  j: json,
  o: (value) => inspect(value, { depth: 4 }),
  O: (value) => inspect(value),
  c: () => "",
};

return function format(...values) {
  let next = 1;
  let text = values.length > 0 ? show(values[0]) : "";
  if (typeof values[0] === "string" && values.length > 1 && text.includes("%")) {
    text = text.replace(/%([sdifjoOc%])/g, (directive, letter) => {
      if (letter === "%") return letter;
      return next < values.length ? DIRECTIVES[letter](values[next++]) : directive;
    });
  }
  while (next < values.length) text += ` ${show(values[next++])}`;
  return text;
};
